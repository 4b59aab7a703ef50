// Python draws the picture. This lays the axes' coordinates over it, and edits the points.

const GRASP = 0.13; // how near a click must be to mean a point, in the axes' units

function render({ model, el }) {
  const { size, frame, reach, most } = model.get("geometry");
  const [left, bottom, side] = frame;
  const percent = (inches, whole) => `${(100 * inches) / whole}%`;
  el.innerHTML = `
    <div style="position: relative; aspect-ratio: ${size[0]} / ${size[1]}; user-select: none">
      <img alt="The points, the boundary and its margins" style="width: 100%" draggable="false">
      <svg data-testid="board" viewBox="${-reach} ${-reach} ${2 * reach} ${2 * reach}"
        style="position: absolute; cursor: crosshair; touch-action: none;
          left: ${percent(left, size[0])}; bottom: ${percent(bottom, size[1])};
          width: ${percent(side, size[0])}; height: ${percent(side, size[1])}">
        <circle r="${GRASP}" fill="#1a1a1a" opacity="0.25" display="none" />
      </svg>
    </div>`;
  const [picture, plane, ghost] = ["img", "svg", "circle"].map((tag) => el.querySelector(tag));

  function placeOf(event) {
    const box = plane.getBoundingClientRect();
    const coordinate = (share) => +(reach * Math.max(-1, Math.min(1, 2 * share - 1))).toFixed(2);
    return [
      coordinate((event.clientX - box.left) / box.width),
      coordinate((box.bottom - event.clientY) / box.height),
    ];
  }

  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  // The index of the nearest point within grasp, or -1.
  function rowAt(place) {
    const distances = model.get("points").map((point) => distance(point, place));
    return distances.indexOf(Math.min(GRASP, ...distances));
  }

  function showGhost(place) {
    ghost.setAttribute("display", place ? "inline" : "none");
    if (!place) return;
    ghost.setAttribute("cx", place[0]);
    ghost.setAttribute("cy", -place[1]);
  }

  let press = null;

  plane.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    plane.setPointerCapture(event.pointerId);
    press = { place: placeOf(event), row: rowAt(placeOf(event)) };
  });

  plane.addEventListener("pointermove", (event) => {
    const place = placeOf(event);
    showGhost(press?.row >= 0 ? place : model.get("points")[rowAt(place)]);
  });

  plane.addEventListener("pointerup", (event) => {
    if (!press) return;
    const place = placeOf(event);
    const points = [...model.get("points")];
    if (press.row < 0) {
      if (points.length < most) points.push([...place, model.get("label")]);
    } else if (distance(place, press.place) < GRASP / 2) {
      points.splice(press.row, 1);
    } else {
      points[press.row] = [...place, points[press.row][2]];
    }
    press = null;
    showGhost(null);
    model.set("points", points);
    model.save_changes();
  });

  plane.addEventListener("pointercancel", () => (press = null));
  plane.addEventListener("pointerleave", () => showGhost(null));

  function showPicture() {
    if (model.get("picture")) picture.src = model.get("picture");
  }
  model.on("change:picture", showPicture);
  showPicture();
}

export default { render };
