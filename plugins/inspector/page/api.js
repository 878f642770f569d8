// Requests to the world.

export class Unreachable extends Error {}
export class Refusal extends Error {}

async function ask(path, options) {
  let response, body;
  try {
    response = await fetch(`api/${path}`, options);
    body = await response.json();
  } catch {
    throw new Unreachable("The world does not answer.");
  }
  if (!response.ok) throw Object.assign(new Refusal(body.error), { status: response.status });
  return body;
}

export const get = (name, parameters = {}) => ask(`${name}?${new URLSearchParams(parameters)}`);
export const post = (name, body) => ask(name, { method: "POST", body: JSON.stringify(body) });
