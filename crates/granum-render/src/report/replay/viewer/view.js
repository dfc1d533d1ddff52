// The camera, the light and the canvas. It draws only when something has changed.

/** How far the camera stands from the scene, in its diagonals. */
const DISTANCE = 4;
/** The room that is left around the scene, as a factor. */
const MARGIN = 1.1;

class View {
  /** `stage` holds the canvas and its marks, and `context` is that canvas's. */
  constructor(stage, context) {
    // Colours are mixed as they are written, like those of the still picture.
    THREE.ColorManagement.enabled = false;
    this.stage = stage;
    this.renderer = new THREE.WebGLRenderer({ canvas: context.canvas, context });
    this.renderer.outputColorSpace = THREE.LinearSRGBColorSpace;
    this.renderer.localClippingEnabled = true;
    this.renderer.setClearColor("#ffffff");
    // Two samples a side smooth the spheres' rims, which multisampling would not.
    this.renderer.setPixelRatio(2);

    this.camera = new THREE.OrthographicCamera();
    Object.assign(this.camera, { near: 0, far: 2 * DISTANCE * DIAGONAL });
    this.camera.up.fromArray(description.level[2]);
    const lamp = new THREE.DirectionalLight("#ffffff", 0.36 * Math.PI);
    lamp.position.set(-0.38, 0.6, 0.704);
    this.camera.add(lamp, lamp.target);

    this.plane = new THREE.Plane();
    this.cutAt = null;
    this.grains = new Grains();
    this.surfaces = new Surfaces(this.plane);
    const daylight = new THREE.AmbientLight("#ffffff", 0.72 * Math.PI);
    this.scene = new THREE.Scene().add(this.camera, daylight, this.grains.group, this.surfaces.group);

    // A wheel scrolls the page until the canvas is clicked. With Ctrl it is a pinch on a touchpad.
    const canvas = context.canvas;
    const spare = (event) =>
      document.activeElement === canvas || event.ctrlKey || event.stopPropagation();
    stage.addEventListener("wheel", spare, { capture: true, passive: true });
    canvas.addEventListener("pointerdown", () => canvas.focus({ preventScroll: true }));
    this.orbit = new THREE.OrbitControls(this.camera, canvas);
    Object.assign(this.orbit, { zoomToCursor: true, minZoom: 0.1, maxZoom: 1000 });
    this.orbit.listenToKeyEvents(canvas);
    this.orbit.addEventListener("change", () => this.redraw());
    canvas.addEventListener("webglcontextrestored", () => this.redraw());
    this.look("oblique");
    new ResizeObserver(() => this.resize()).observe(stage);
  }

  /** Shows the whole scene from this side. */
  look(side) {
    const [east, north, up] = description.level.map((axis) => new THREE.Vector3(...axis));
    const toward = {
      oblique: new THREE.Vector3(...description.toward),
      front: north.clone().negate(),
      right: east,
      // The slight tilt settles which way is up on the screen.
      top: up.addScaledVector(north, -1e-4),
    }[side];
    this.camera.position.copy(toward).multiplyScalar(DISTANCE * DIAGONAL);
    this.camera.zoom = 1;
    this.orbit.target.set(0, 0, 0);
    this.orbit.update();
    this.camera.updateMatrixWorld();
    const half = toScene(highest);
    const reach = (column) => {
      const axis = new THREE.Vector3().setFromMatrixColumn(this.camera.matrixWorld, column);
      return MARGIN * half.dot(new THREE.Vector3(...axis.toArray().map(Math.abs)));
    };
    this.reach = [reach(0), reach(1)];
    this.resize();
  }

  resize() {
    const { clientWidth: width, clientHeight: height } = this.stage;
    if (!width || !height) return;
    const top = Math.max(this.reach[1], (this.reach[0] * height) / width, 1);
    const right = (top * width) / height;
    Object.assign(this.camera, { top, bottom: -top, right, left: -right });
    this.camera.updateProjectionMatrix();
    this.renderer.setSize(width, height, false);
    // A canvas is blank after a change of size, and a page being printed has no next frame.
    this.draw();
  }

  redraw() {
    this.request ||= requestAnimationFrame(() => {
      this.request = 0;
      this.draw();
    });
  }

  draw() {
    const { camera, plane, cutAt } = this;
    plane.setComponents(0, 0, 1, Number.MAX_SAFE_INTEGER);
    if (cutAt) {
      // What is hidden is always on the viewer's side.
      const away = camera.getWorldDirection(new THREE.Vector3()).getComponent(cutAt.axis);
      const normal = new THREE.Vector3().setComponent(cutAt.axis, away < 0 ? -1 : 1);
      const point = origin.clone().setComponent(cutAt.axis, cutAt.metres);
      plane.setFromNormalAndCoplanarPoint(normal, toScene(point));
    }
    this.grains.cut(plane);
    this.renderer.render(this.scene, camera);
    drawAxes(this.stage.querySelector(".axes"), camera);
    const metresAcross = (2 * camera.right) / camera.zoom / unitsPerMetre;
    drawScaleBar(this.stage.querySelector(".scale-bar"), metresAcross);
  }
}

