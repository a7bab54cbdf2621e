// Lists the collections, and searches the chosen one twice: with nothing ignored, and with `ignore`.

import {gapView} from './gap_view.js';
import {imageView} from './image_view.js';
import {byId, call, element, report, reporting, short, valuesOf} from './page.js';

// The open collection: its name, its view, and the stored point that the query started from.
let open = null;
let listed = '';
let listingFailed = false;
let searching = false;
let searchAgain = false;

function plain(value) {
  return value.list_value ? `[${value.list_value.values.map(plain).join(', ')}]` : Object.values(value)[0];
}

function card({view, origin}, neighbor, point, query) {
  const payload =
      Object.entries(point?.payload ?? {}).map(([field, value]) => `${field}: ${plain(value)}`).sort().join(', ');
  const [picture, ...notes] = point ? view.show(neighbor, valuesOf(point), query) : ['deleted'];
  const heading = element(
      'header', {}, element('b', {title: neighbor.id}, neighbor.id), element('span', {}, short(neighbor.distance)));
  const parts = picture instanceof SVGElement ? [heading, picture] : [picture, heading];
  return element(
      'li', {className: neighbor.id === origin.id ? 'origin' : ''}, ...parts, ...notes,
      element('small', {title: payload}, payload));
}

async function answer(opened, query, ignore) {
  const {name: collection, view, origin} = opened;
  const filter = byId('leave-out').checked ? {exclude_ids: {ids: [origin.id]}} : undefined;
  const options = {limit: view.limit, explain: true, filter, distance: {ignore}};
  const {neighbors, exact} = await call('Search', {collection, query: {values: query}, options});
  const ids = neighbors.map(({id}) => id);
  const points = ids.length ? (await call('Get', {collection, ids})).points : [];
  return {
    cards: neighbors.map((neighbor) => card(opened, neighbor, points.find(({id}) => id === neighbor.id), query)),
    note: `${ignore ? `Each pair drops its ${ignore} worst ${view.unit}` : `All ${view.unit} count`}${
        exact ? '' : ' (indexed)'}.`,
  };
}

// Dragging asks for searches faster than they return, so only the latest wish is kept.
async function search() {
  searchAgain = true;
  if (searching) return;
  searching = true;
  while (searchAgain && open?.origin) {
    searchAgain = false;
    await reporting(async () => {
      const opened = open;
      // If this fails, the results on show are not of this query.
      byId('answers').className = 'stale';
      const query = [...opened.view.query()];
      const answers =
          await Promise.all([0, Number(byId('ignore').value)].map((ignore) => answer(opened, query, ignore)));
      if (opened !== open) return;
      ['plain', 'robust'].forEach((side, i) => {
        byId(side).replaceChildren(...answers[i].cards);
        byId(`${side}-note`).textContent = answers[i].note;
      });
      byId('answers').className = '';
      report('');
    })();
  }
  searching = false;
}

async function startFrom(find) {
  const opened = open;
  const [point] = (await find(opened.name)).points;
  if (opened !== open) return;
  if (!point) throw new Error(`${opened.name} has no such point.`);
  opened.origin = point;
  byId('point').value = point.id;
  byId('work').hidden = false;
  opened.view.load(valuesOf(point));
  await search();
}

async function pointAfter(collection, after) {
  const page = await call('Scroll', {collection, after, limit: 1});
  return page.points.length || !after ? page : pointAfter(collection, '');
}

async function choose({name, settings, ignore, damage, points}) {
  open = {name};
  byId('work').hidden = true;
  for (const button of byId('collections').children) button.ariaCurrent = button.value === name;
  if (damage || points === '0') throw new Error(damage || `${name} has no points yet.`);
  open.view = (settings.image_shape.length ? imageView : gapView)(settings, search);
  byId('title').textContent = name;
  byId('editor').replaceChildren(open.view.editor);
  byId('tools').replaceChildren(...open.view.tools);
  for (const side of ['plain', 'robust']) byId(side).replaceChildren();
  byId('ignore').max = Math.max(ignore, Math.floor(settings.dimension / 2));
  byId('ignore').value = byId('ignored').value = ignore;
  await startFrom((collection) => pointAfter(collection, ''));
}

function entry(collection) {
  const {name, points, settings, indexing, indexing_progress: progress, damage} = collection;
  const size = damage ? 'damaged' : `${Number(points).toLocaleString('en')} points × ${settings.dimension}`;
  const state = indexing ?
      [element('small', {}, `indexing, ${Math.floor(100 * progress)}%`), element('progress', {value: progress})] :
      [];
  const properties = {value: name, ariaCurrent: name === open?.name, onclick: reporting(() => choose(collection))};
  return element('button', properties, element('b', {}, name), element('small', {}, size), ...state);
}

async function list() {
  const recovering = listingFailed;
  listingFailed = true;
  const {collections} = await call('ListCollections', {});
  listingFailed = false;
  if (recovering) report('');
  byId('key-form').hidden = true;
  byId('empty').hidden = collections.length > 0;
  // Redrawing would take the focus from a button.
  if (listed !== JSON.stringify(collections)) byId('collections').replaceChildren(...collections.map(entry));
  listed = JSON.stringify(collections);
  const first = collections.find(({points}) => points > 0);
  if (!open && first) await choose(first);
}

byId('key-form').onsubmit = reporting(list);
byId('point-form').onsubmit =
    reporting(() => startFrom((collection) => call('Get', {collection, ids: [byId('point').value]})));
byId('next').onclick = reporting(() => startFrom((collection) => pointAfter(collection, open.origin.id)));
byId('reset').onclick = reporting(() => startFrom(() => ({points: [open.origin]})));
byId('leave-out').onchange = search;
byId('ignore').oninput = () => {
  byId('ignored').value = byId('ignore').value;
  search();
};

async function poll() {
  // While a key is being typed, each part of it would be tried.
  if (byId('key-form').hidden && !document.hidden) await reporting(list)();
  setTimeout(poll, 1000);
}
poll();
