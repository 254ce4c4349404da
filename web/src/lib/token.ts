// The token lives in the browser's storage, not a cookie: cookies would also be sent to every other port of the same host.
// One that came in a link holds for its tab alone, so that opening the link signs nobody out.
const key = "agentcol.token";

/** Fires on window when the token may no longer be good. */
export const accessChanged = "agentcol:access";

export const token = (): string | null => sessionStorage.getItem(key) ?? localStorage.getItem(key);

export const isLinkToken = (): boolean => sessionStorage.getItem(key) !== null;

// A header cannot hold other characters, and no token does.
const cleaned = (text: string): string => text.replace(/[^ -~]/g, "").trim();

/** Takes the token out of a shared link. A fragment never reaches a server or its logs. */
export function adoptLinkToken(): void {
  const found = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!found) return;
  sessionStorage.setItem(key, cleaned(found));
  history.replaceState(history.state, "", location.pathname + location.search);
}

/** Lets a link's token serve the browser's other tabs too, if they have none. */
export function shareLinkToken(): void {
  const own = sessionStorage.getItem(key);
  if (own === null || localStorage.getItem(key) !== null) return;
  localStorage.setItem(key, own);
  sessionStorage.removeItem(key);
}

export function signIn(text: string): void {
  sessionStorage.removeItem(key);
  localStorage.setItem(key, cleaned(text));
  dispatchEvent(new Event(accessChanged));
}

/** Gives up the token in use. After a link's, the browser's own holds again. */
export function signOut(): void {
  (isLinkToken() ? sessionStorage : localStorage).removeItem(key);
  dispatchEvent(new Event(accessChanged));
}
