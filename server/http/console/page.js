// What every part of the console uses. Stored text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const short = (number) => Number(number).toLocaleString('en', {maximumSignificantDigits: 4});

// The key stays in its field, so it goes with the page.
export async function call(method, request) {
  const key = byId('key').value.trim();
  const response = await fetch(`v1/${method}`, {
    method: 'POST',
    headers: {'Content-Type': 'application/json', ...(key && {Authorization: `Bearer ${key}`})},
    // JSON has no NaN or infinity, so the API takes them as strings.
    body: JSON.stringify(request, (_, value) => (typeof value === 'number' && !isFinite(value) ? `${value}` : value)),
  });
  const reply = await response.json();
  if (response.status === 401) byId('key-form').hidden = false;
  if (!response.ok) throw new Error(reply.message);
  return reply;
}

export function valuesOf({vector}) {
  return vector.uint8 ? Array.from(atob(vector.uint8), (byte) => byte.charCodeAt(0)) : vector.values.map(Number);
}

export const droppedBy = (neighbor) => neighbor.explanation?.dropped ?? [];

export function report(message) {
  byId('trouble').textContent = message;
  byId('trouble').hidden = !message;
}

export const reporting = (work) => async (event) => {
  event?.preventDefault();
  try {
    await work();
  } catch (error) {
    report(error.message);
  }
};
