// Brings to life each <div class="fc-viewer"> that viewer.py wrote. It needs no network.
(() => {
  const VERTEX = `
    attribute vec3 point, normal;
    attribute float level;
    uniform mat3 turn;
    uniform vec3 zoom, shift;
    varying float light, shown;
    void main() {
      gl_Position = vec4((turn * point + shift) * zoom, 1.0);
      light = 0.75 + 0.25 * abs((turn * normal).z);
      shown = level;
    }`;
  const FRAGMENT = `
    precision mediump float;
    uniform sampler2D colours;
    varying float light, shown;
    void main() {
      gl_FragColor = vec4(light * texture2D(colours, vec2((shown + 0.5) / 256.0, 0.5)).rgb, 1.0);
    }`;
  // Viridis, at nine even steps.
  const STOPS = "#440154,#472d7b,#3b528b,#2c728e,#21918c,#28ae80,#5ec962,#addc30,#fde725";
  const HOME = { heading: 0.35, height: 0.9, zoom: 0.95, x: 0, y: 0 };

  async function unpack(text) {
    const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).arrayBuffer();
  }

  // Each triangle gets corners of its own, so that it shows its cell's value unblended.
  function separate(points, triangles) {
    const corners = new Float32Array(3 * triangles.length);
    const normals = new Float32Array(corners.length);
    for (let i = 0; i < corners.length; i++) {
      corners[i] = points[3 * triangles[Math.floor(i / 3)] + (i % 3)];
    }
    for (let t = 0; t < corners.length; t += 9) {
      const edge = (to, k) => corners[t + to + (k % 3)] - corners[t + (k % 3)];
      const n = [0, 1, 2].map((k) => edge(3, k + 1) * edge(6, k + 2) - edge(3, k + 2) * edge(6, k + 1));
      const size = Math.hypot(...n) || 1;
      for (let k = 0; k < 9; k++) normals[t + k] = n[k % 3] / size;
    }
    return { corners, normals };
  }

  // 255 steps of the scale, then grey for a cell with no value.
  function palette() {
    const strip = Object.assign(document.createElement("canvas"), { width: 256, height: 1 });
    const pen = strip.getContext("2d");
    const ramp = pen.createLinearGradient(0, 0, 255, 0);
    STOPS.split(",").forEach((colour, k) => ramp.addColorStop(k / 8, colour));
    pen.fillStyle = ramp;
    pen.fillRect(0, 0, 255, 1);
    pen.fillStyle = "#b3b3b3";
    pen.fillRect(255, 0, 1, 1);
    return strip;
  }

  function compile(gl) {
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGB, gl.RGB, gl.UNSIGNED_BYTE, palette());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.enable(gl.DEPTH_TEST);
    return program;
  }

  function steer(canvas, view, draw) {
    const turn = (dx, dy) => {
      view.heading -= dx;
      view.height = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, view.height + dy));
    };
    const zoom = (factor) => (view.zoom = Math.max(0.3, Math.min(200, view.zoom * factor)));
    let last;
    canvas.onpointerdown = (event) => canvas.setPointerCapture((last = event).pointerId);
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const dx = (2 * (event.clientX - last.clientX)) / canvas.clientHeight;
      const dy = (2 * (event.clientY - last.clientY)) / canvas.clientHeight;
      last = event;
      if (event.shiftKey) Object.assign(view, { x: view.x + dx / view.zoom, y: view.y - dy / view.zoom });
      else turn(1.5 * dx, 1.5 * dy);
      draw();
    };
    // Until the view is clicked, the wheel scrolls the page.
    canvas.onwheel = (event) => {
      if (document.activeElement !== canvas) return;
      event.preventDefault();
      zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15);
      draw();
    };
    canvas.onkeydown = (event) => {
      const step = { ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] }[event.key];
      if (step) turn(...step);
      else if (event.key === "+" || event.key === "-") zoom(event.key === "+" ? 1.15 : 1 / 1.15);
      else return;
      event.preventDefault();
      draw();
    };
    canvas.ondblclick = () => draw(Object.assign(view, HOME));
  }

  async function start(root) {
    const canvas = root.querySelector("canvas");
    const gl = canvas.getContext("webgl", { preserveDrawingBuffer: true });
    if (!gl) throw new Error("The 3-D view needs a browser with WebGL.");
    const points = new Float32Array(await unpack(root.dataset.points));
    const triangles = new Uint32Array(await unpack(root.dataset.triangles));
    const program = compile(gl);
    const buffers = {};
    const feed = (name, values, size, type) => {
      const slot = gl.getAttribLocation(program, name);
      gl.bindBuffer(gl.ARRAY_BUFFER, (buffers[name] ??= gl.createBuffer()));
      gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
      gl.vertexAttribPointer(slot, size, type, false, 0, 0);
      gl.enableVertexAttribArray(slot);
    };
    const { corners, normals } = separate(points, triangles);
    feed("point", corners, 3, gl.FLOAT);
    feed("normal", normals, 3, gl.FLOAT);

    const view = { ...HOME };
    const draw = () => {
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      const [c, s] = [Math.cos(view.heading), Math.sin(view.heading)];
      const [ch, sh] = [Math.cos(view.height), Math.sin(view.height)];
      const uniform = (name) => gl.getUniformLocation(program, name);
      // The columns say where aft, starboard and up point on the screen.
      const turn = [-c, s * sh, -s * ch, -s, -c * sh, c * ch, 0, ch, sh];
      const scale = view.zoom * Math.min(canvas.height * 1.7, canvas.width);
      gl.uniformMatrix3fv(uniform("turn"), false, turn);
      gl.uniform3f(uniform("zoom"), scale / canvas.width, scale / canvas.height, -0.99);
      gl.uniform3f(uniform("shift"), view.x, view.y, 0);
      gl.viewport(0, 0, canvas.width, canvas.height);
      gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
      gl.drawArrays(gl.TRIANGLES, 0, triangles.length);
    };
    const buttons = [...root.querySelectorAll("button")];
    const show = async (button) => {
      const levels = new Uint8Array(await unpack(button.dataset.levels));
      feed("level", new Uint8Array(triangles.length).map((_, i) => levels[Math.floor(i / 3)]), 1, gl.UNSIGNED_BYTE);
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      root.querySelector(".fc-low").textContent = button.dataset.low;
      root.querySelector(".fc-high").textContent = button.dataset.high;
      draw();
    };
    for (const button of buttons) button.onclick = () => show(button);
    root.querySelector(".fc-ramp").style.background = `linear-gradient(to right,${STOPS})`;
    await show(root.querySelector("button[aria-pressed=true]"));
    steer(canvas, view, draw);
    new ResizeObserver(draw).observe(root);
  }

  for (const root of document.querySelectorAll(".fc-viewer:not([data-state])")) {
    root.dataset.state = "loading";
    start(root).then(
      () => (root.dataset.state = "ready"),
      (error) => {
        root.dataset.state = "failed";
        root.textContent = error.message;
      },
    );
  }
})();
