// The walls and bodies. Each shape is built once, and placed anew in every frame.

/** Faces that meet at more than this many degrees have a line between them. */
const CREASE = 18;
/** The numbers of a pose: the shape's index, a shift in metres, and a quaternion. */
const POSE = 8;

class Surfaces {
  /** `plane` cuts them, wherever it is moved later. */
  constructor(plane) {
    const { colors } = description;
    const clippingPlanes = [plane];
    // The offset lets lines show in front of a map, and a map in front of its wall.
    const offset = { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 8 };
    const face = { side: THREE.DoubleSide, ...offset };
    const matt = (more) => new THREE.MeshLambertMaterial({ ...face, clippingPlanes, ...more });
    const sheer = { transparent: true, depthWrite: false, forceSinglePass: true };
    this.materials = {
      glass: matt({ color: colors.glass, opacity: 0.14, ...sheer }),
      solid: matt({ color: colors.steel }),
      // From below, a floor would hide everything.
      floor: matt({ color: colors.floor, side: THREE.FrontSide }),
    };
    const painted = matt({ vertexColors: true, alphaTest: 0.5, polygonOffsetUnits: 4 });
    const rim = new THREE.LineBasicMaterial({ color: colors.rim, clippingPlanes });
    this.group = new THREE.Group();
    this.meshes = description.shapes.map((shape) => {
      const pivot = new THREE.Vector3(...shape.pivot);
      const corners = new THREE.BufferAttribute(unpackPoints(shape.corners, pivot), 3);
      const geometry = new THREE.BufferGeometry().setAttribute("position", corners);
      geometry.computeVertexNormals();
      const mesh = new THREE.Mesh(geometry);
      if (shape.kind === "body") {
        mesh.material = this.materials[shape.color] ??= matt({ color: shape.color });
      } else if (shape.kind !== "floor") {
        mesh.add(new THREE.LineSegments(new THREE.EdgesGeometry(geometry, CREASE), rim));
      }
      if (shape.pressure) mesh.add((mesh.userData.overlay = new THREE.Mesh(geometry, painted)));
      this.group.add(mesh);
      return mesh;
    });
  }

  /** `look` is "glass", "solid" or "hidden". A wall that has the `map` shows it in any case. */
  show(frame, look, map) {
    for (const mesh of this.meshes) mesh.visible = false;
    const poses = unpackFloats(description.poses[frame]);
    for (let at = 0; at < poses.length; at += POSE) {
      const [shape, mesh] = [description.shapes[poses[at]], this.meshes[poses[at]]];
      const shift = new THREE.Vector3().fromArray(poses, at + 1);
      mesh.position.copy(toScene(shift.add(new THREE.Vector3(...shape.pivot))));
      mesh.quaternion.fromArray(poses, at + 4);
      mesh.visible = look !== "hidden" || shape.kind === "body" || map in shape;
      if (shape.kind === "body") continue;
      // An endless plane stays glass, since it would hide everything.
      const name = { wall: look, plane: "glass", floor: "floor" }[shape.kind];
      mesh.material = this.materials[name] ?? this.materials.glass;
      const { overlay } = mesh.userData;
      if (overlay) this.paint(overlay, shape, map, look === "solid" ? 0 : description.leastMarked);
    }
  }

  /** Shows the `map` of `shape`, if it has that, from the share `least` of its scale on. */
  paint(overlay, shape, map, least) {
    const painting = `${map} from ${least}`;
    overlay.visible = map in shape;
    if (!overlay.visible || overlay.userData.painting === painting) return;
    overlay.userData.painting = painting;
    const colors = unpackColors(shape[map], description.maps[map], { repeats: 3, least });
    overlay.geometry.setAttribute("color", new THREE.BufferAttribute(colors, 4, true));
  }
}

