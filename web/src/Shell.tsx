import { Keyboard, LogOut, Moon, Search, ShieldCheck, Sun, Upload } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { withQuery } from "./lib/api";
import { dateTime } from "./lib/format";
import { useKeys, useStream } from "./lib/live";
import { useCan, useMe } from "./lib/me";
import { navigate, query } from "./lib/router";
import { useWholeTexts } from "./lib/screen";
import { isLinkToken, signOut, token } from "./lib/token";
import { DropTarget } from "./pages/ImportPage";
import { Dialog } from "./parts/Dialog";

const themeKey = "agentcol.theme";

const isDark = (): boolean =>
  (localStorage.getItem(themeKey) ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";

/** Applies the chosen theme. With no choice, the system's holds. */
export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(themeKey) ?? "";
}

const shortcuts = [
  ["j  k", "Next and previous row; on a timeline, also ↓ and ↑"],
  ["Enter", "Open the focused row of a list, or go from a timeline into its panel"],
  ["←  →", "Collapse and expand a run or step; move along a chart"],
  ["Home  End", "First and last row of a timeline"],
  ["Esc", "Close the side panel"],
  ["/", "Search"],
  ["?", "This list"],
] as const;

export function Shell({ section, children }: { section: string; children: ComponentChildren }) {
  const me = useMe();
  const [viewer, operator, admin] = [useCan("viewer"), useCan("operator"), useCan("admin")];
  const connected = useStream();
  const [dark, setDark] = useState(isDark);
  const [help, setHelp] = useState(false);
  const main = useRef<HTMLElement>(null);
  useKeys({ "?": () => setHelp(true) });
  useWholeTexts();

  function switchTheme() {
    localStorage.setItem(themeKey, dark ? "light" : "dark");
    applyTheme();
    setDark(!dark);
  }
  const link = (name: string, label: string) => (
    <a href={name === "sessions" ? "/" : `/${name}`} aria-current={(section || "sessions") === name ? "page" : undefined}>
      {label}
    </a>
  );
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <header class="top">
        <a class="brand" href="/" title={`agentcol ${me.version}`}>
          <img src="/assets/icon.svg" alt="" />
          <span class="wordy">agentcol</span>
        </a>
        <nav aria-label="Pages">
          {link("sessions", "Sessions")}
          {link("runs", "Runs")}
          {link("issues", "Issues")}
          {link("overview", "Overview")}
          {link("tokens", "Tokens")}
          {link("versions", "Compare")}
          {operator && link("playground", "Playground")}
          {admin && link("access", "Access")}
        </nav>
        {viewer && <SearchBox shown={section === "search" ? (query().q ?? "") : ""} />}
        <span class="live" data-tone={connected ? "good" : "bad"} role="status">
          {connected ? <span class="wordy">Live</span> : "Offline"}
        </span>
        {operator && (
          <a class="button" href="/import">
            <Upload />
            <span class="wordy">Import</span>
          </a>
        )}
        <button
          type="button"
          class="icon keys"
          title="Keyboard shortcuts"
          aria-label="Keyboard shortcuts"
          onClick={() => setHelp(true)}
        >
          <Keyboard />
        </button>
        <button type="button" class="icon" title="Switch theme" aria-label="Switch theme" onClick={switchTheme}>
          {dark ? <Sun /> : <Moon />}
        </button>
        {token() !== null && (
          <button type="button" class="icon" title={`Sign out ${me.name} (${me.role})`} aria-label="Sign out" onClick={signOut}>
            <LogOut />
          </button>
        )}
      </header>
      {me.role === "support" && (
        <div class="banner" role="note">
          <ShieldCheck />
          <span>
            Support access{me.expires_at && ` until ${dateTime(me.expires_at)}`}. Read-only: prompts, results and other content
            are withheld.
          </span>
          {isLinkToken() && (
            <button type="button" onClick={signOut}>
              Leave
            </button>
          )}
        </div>
      )}
      <main ref={main} tabIndex={-1}>
        {children}
      </main>
      {operator && <DropTarget />}
      {help && (
        <Dialog title="Keyboard shortcuts" onClose={() => setHelp(false)}>
          <dl class="facts">
            {shortcuts.map(([keys, meaning]) => (
              <div key={keys}>
                <dt>
                  {keys.split("  ").map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dt>
                <dd>{meaning}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}

function SearchBox({ shown }: { shown: string }) {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(shown);
  useEffect(() => setText(shown), [shown]);
  useKeys({ "/": () => input.current?.select() });
  function submit(event: Event) {
    event.preventDefault();
    input.current?.blur();
    if (text.trim()) navigate(withQuery("/search", { q: text.trim() }));
  }
  return (
    <form class="search" onSubmit={submit}>
      <Search />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        placeholder="Search traces"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
    </form>
  );
}
