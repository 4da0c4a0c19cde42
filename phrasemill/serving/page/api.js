// Calls to the server, with the token if there is one.

const TOKEN = "phrasemill-token";

export const hasToken = () => Boolean(sessionStorage.getItem(TOKEN));
export const setToken = (token) => sessionStorage.setItem(TOKEN, token);

export async function ask(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN)}`;
  const options = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is phrasemill serve still running?");
  });
  if (response.ok) return response.json();
  const answer = await response.json().catch(() => null);
  const error = new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
  throw Object.assign(error, { status: response.status });
}
