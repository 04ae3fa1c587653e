// Zooms and pans an SVG element by wheel, drag and pinch, through its view box.

const MOST_ZOOM = 40;

export function zoomable(node) {
  const pointers = new Map();
  let whole = [0, 0, 1, 1];
  let view = whole;

  function show([x, y, width, height]) {
    const within = (start, size, axis) => Math.min(Math.max(start, whole[axis]), whole[axis] + whole[axis + 2] - size);
    view = [within(x, width, 0), within(y, height, 1), width, height];
    node.setAttribute("viewBox", view.join(" "));
    node.classList.toggle("pixelated", node.getScreenCTM()?.a > 4);
  }

  /** Keeps the image's point (x, y) where it is on the screen. */
  function zoom(factor, { x, y } = { x: view[0] + view[2] / 2, y: view[1] + view[3] / 2 }) {
    const scale = Math.min(Math.max(view[2] / factor, whole[2] / MOST_ZOOM), whole[2]) / view[2];
    show([x - (x - view[0]) * scale, y - (y - view[1]) * scale, view[2] * scale, view[3] * scale]);
  }

  const centre = (x, y) => show([x - view[2] / 2, y - view[3] / 2, view[2], view[3]]);
  const inImage = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(node.getScreenCTM().inverse());
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

  node.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoom(event.deltaY < 0 ? 1.25 : 0.8, inImage(event));
    },
    { passive: false },
  );
  node.addEventListener("dblclick", (event) => zoom(2, inImage(event)));
  node.addEventListener("pointerdown", (event) => pointers.set(event.pointerId, event));
  for (const end of ["pointerup", "pointercancel", "pointerleave"]) {
    node.addEventListener(end, (event) => pointers.delete(event.pointerId));
  }
  node.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const other = [...pointers.values()].find((each) => each !== before);
    const [from, to] = [inImage(before), inImage(event)];
    if (other) zoom(apart(event, other) / apart(before, other), inImage(other));
    else show([view[0] + from.x - to.x, view[1] + from.y - to.y, view[2], view[3]]);
    pointers.set(event.pointerId, event);
  });

  function fit(box = whole) {
    whole = box;
    show(box);
  }
  return { zoom, centre, fit };
}
