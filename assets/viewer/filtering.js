// Filters the index that `synth/dataset/viewer.py` writes. It has a row for each person, and a character for each value.

const ZERO = "0".charCodeAt(0);

/**
 * The images in which one person meets every choice, as positions in `index.ids`, and for each facet the number of
 * images that each of its values would give with the other choices. A facet's `chosen` is a value's number, or -1.
 */
export function filter({ images }, facets) {
  const misses = new Uint8Array(images.length);
  for (const { column, chosen } of facets.filter((facet) => facet.chosen >= 0)) {
    for (let row = 0; row < images.length; row++) if (column.charCodeAt(row) - ZERO !== chosen) misses[row]++;
  }
  const matching = [];
  for (let row = 0; row < images.length; row++) {
    if (!misses[row] && matching.at(-1) !== images[row]) matching.push(images[row]);
  }
  return { matching, counts: facets.map((facet) => count(images, misses, facet)) };
}

function count(images, misses, { column, values, chosen }) {
  const counts = new Uint32Array(values.length);
  const lastImage = new Int32Array(values.length).fill(-1);
  for (let row = 0; row < images.length; row++) {
    const value = column.charCodeAt(row) - ZERO;
    const ownMiss = chosen >= 0 && value !== chosen ? 1 : 0;
    if (misses[row] === ownMiss && value < values.length && lastImage[value] !== images[row]) {
      lastImage[value] = images[row];
      counts[value]++;
    }
  }
  return counts;
}
