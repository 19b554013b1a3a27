"""One Gaussian conditioning step, and the priors that feed it."""
