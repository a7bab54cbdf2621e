// For any other collection: edit the query's values, and see each result's gaps with the dropped ones marked.

import {droppedBy, element, reporting, short} from './page.js';

const MOST_BARS = 200;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function gapView(settings, changed) {
  const names = Array.from({length: settings.dimension}, (_, i) => settings.coordinate_names[i] ?? `${i}`);
  const {weights, mask} = settings.distance;
  const weightOf = (name, i) => mask.includes(name) || mask.includes(`${i}`) ?
      0 :
      new Map(Object.entries(weights?.named ?? {})).get(name) ?? weights?.named[i] ?? weights?.values[i] ?? 1;
  const scales = names.map(weightOf);
  const editor = element('textarea', {spellcheck: false, ariaLabel: 'The query\'s values', oninput: changed});

  function query() {
    const lines = editor.value.trim().split('\n');
    if (lines.length !== names.length) throw new Error(`The query has ${lines.length} lines, not ${names.length}.`);
    return lines.map((line, i) => {
      const text = line.slice(line.lastIndexOf('=') + 1).trim();
      if (text && isNaN(text) && text.toLowerCase() !== 'nan') throw new Error(`${names[i]} is not a number.`);
      return text ? Number(text) : NaN;
    });
  }

  function load(values) {
    editor.value = values.map((value, i) => `${names[i].replace(/\s/g, ' ')} = ${value}`).join('\n');
  }

  function breakOne() {
    const values = query();
    const i = Math.floor(Math.random() * values.length);
    const largest = Math.max(1, ...values.map((value, j) => Math.abs(value * scales[j])).filter(isFinite));
    values[i] = Number(((3 * largest) / (scales[i] || 1)).toPrecision(3));
    load(values);
    changed();
  }

  // A bar stands for one coordinate or, if there are many, for the largest gap of a few.
  function plot(gaps, dropped) {
    const group = Math.ceil(gaps.length / MOST_BARS);
    const tallest = Math.max(...gaps.filter(isFinite)) || 1;
    const bars = [];
    for (let first = 0; first < gaps.length; first += group) {
      const gap = Math.max(...gaps.slice(first, first + group));
      const i = gaps.indexOf(gap, first);
      // The root keeps the small gaps visible beside a spike.
      const height = Math.min(1, Math.sqrt(gap / tallest));
      const bar = {x: bars.length, y: 1 - height, width: 0.8, height, class: dropped.has(i) ? 'dropped' : ''};
      bars.push(shape('rect', bar, shape('title', {}, `${names[i]}: ${short(gap)}`)));
    }
    return shape('svg', {viewBox: `0 0 ${bars.length} 1`, preserveAspectRatio: 'none'}, ...bars);
  }

  return {
    limit: 5,
    unit: 'gaps',
    editor,
    tools: [
      element('button', {id: 'break', onclick: reporting(breakOne)}, 'Break a value'),
      element(
          'p', {className: 'quiet'},
          'Edit a value, or clear it to make it missing. Each bar is one coordinate\'s gap, and orange ones were dropped.'),
    ],
    query,
    load,
    show(neighbor, values, searched) {
      const dropped = droppedBy(neighbor);
      const gaps = values.map((value, i) => Math.abs(value - searched[i]) * scales[i] || 0);
      const listed = dropped.slice(0, 8).map(({coordinate, gap}) => `${names[coordinate]} (${short(gap)})`);
      return [
        plot(gaps, new Set(dropped.map(({coordinate}) => coordinate))),
        element('small', {className: 'dropped'}, listed.length ? `dropped ${listed.join(', ')}` : '\u00a0'),
      ];
    },
  };
}
