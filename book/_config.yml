title: Aerodynamic data fusion
author: the fusion-core contributors
copyright: "2027"
exclude_patterns: [_build, _ext, "**.ipynb_checkpoints"]

execute:
  execute_notebooks: force
  timeout: 300
  # A warning printed by a chapter fails the build.
  stderr_output: warn

launch_buttons:
  binderhub_url: ""

sphinx:
  local_extensions:
    offline_math: _ext
    notebooks: _ext
  config:
    nb_execution_show_tb: true
    nb_merge_streams: true
    myst_heading_anchors: 3
    html_show_copyright: false
    # SVG draws the same on every machine, whatever its fonts.
    mathjax_path: mathjax/MathJax.js?config=TeX-AMS-MML_HTMLorMML-full
    mathjax2_config:
      jax: [output/SVG]
      SVG: {font: STIX-Web}
      messageStyle: none
      showMathMenu: false
