// For a collection with an image shape: paint on the query, and see each result's dropped pixels.

import {droppedBy, element} from './page.js';

const DROPPED = [232, 81, 43];
const MISSING = [70, 110, 200];

export function imageView(settings, changed) {
  const [height, width, channels = 1] = settings.image_shape;
  let query = [];
  let original = [];
  let [low, high] = [0, 255];

  function draw(canvas, values, dropped = []) {
    const marked = new Set(dropped.map(({coordinate}) => Math.floor(coordinate / channels)));
    const image = new ImageData(width, height);
    for (let pixel = 0; pixel < width * height; ++pixel) {
      const colour = [0, 1, 2].map((channel) => {
        const value = values[pixel * channels + (channels > 1 ? channel : 0)];
        const level =
            isNaN(value) ? MISSING[channel] : Math.min(255, Math.max(0, (255 * (value - low)) / (high - low)));
        return marked.has(pixel) ? 0.35 * level + 0.65 * DROPPED[channel] : level;
      });
      image.data.set([...colour, 255], 4 * pixel);
    }
    canvas.getContext('2d').putImageData(image, 0, 0);
    return canvas;
  }

  const canvas = element('canvas', {width, height, ariaLabel: 'The query. Drag to paint on it.'});
  const paints = {White: () => high, Black: () => low, Noise: () => (Math.random() < 0.5 ? low : high)};
  const paint = element('select', {}, ...Object.keys(paints).map((name) => element('option', {}, name)));
  const side = Math.min(width, height);
  const size = element('input', {type: 'range', min: 1, max: Math.ceil(side / 2), value: Math.ceil(side / 5)});

  const unit = channels > 1 ? 'values' : 'pixels';
  const tally = element('span');

  function redraw() {
    draw(canvas, query);
    tally.textContent = `${query.filter((value, i) => !Object.is(value, original[i])).length} ${unit} changed`;
  }

  function dab(event) {
    if (event.buttons !== 1) return;
    const box = canvas.getBoundingClientRect();
    const span = (share, length) => {
      const first = Math.round(share * length - size.value / 2);
      return [Math.max(0, first), Math.min(length, first + Number(size.value))];
    };
    const [left, right] = span((event.clientX - box.left) / box.width, width);
    const [top, bottom] = span((event.clientY - box.top) / box.height, height);
    for (let y = top; y < bottom; ++y) {
      for (let x = left; x < right; ++x) {
        const first = (y * width + x) * channels;
        query.fill(paints[paint.value](), first, first + Math.min(channels, 3));
      }
    }
    redraw();
    changed();
  }
  canvas.onpointerdown = canvas.onpointermove = dab;

  return {
    limit: 6,
    unit,
    editor: canvas,
    tools: [
      element('label', {}, 'Paint ', paint),
      element('label', {}, 'Brush ', size),
      tally,
      element(
          'p', {className: 'quiet'},
          'Drag on the picture to damage it. Orange marks what a result dropped, and blue the point that you started from.'),
    ],
    query: () => query,
    load(values) {
      [query, original] = [[...values], values];
      const finite = values.filter(isFinite);
      // Floats have no fixed range, so they are shown in that of the starting point.
      if (settings.element_type !== 'ELEMENT_TYPE_UINT8')
        [low, high] = [Math.min(0, ...finite), Math.max(1, ...finite)];
      redraw();
    },
    show: (neighbor, values) => [draw(element('canvas', {width, height}), values, droppedBy(neighbor))],
  };
}
