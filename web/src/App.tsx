import { useRef, useState } from "preact/hooks";
import { IssuePage } from "./insight/IssuePage";
import { IssuesPage } from "./insight/IssuesPage";
import { VersionsPage } from "./insight/VersionsPage";
import { get } from "./lib/api";
import { useEvent, useLoad } from "./lib/live";
import { MeContext } from "./lib/me";
import { useRoute, useTitle } from "./lib/router";
import { accessChanged, adoptLinkToken, isLinkToken, shareLinkToken, signIn, signOut, token } from "./lib/token";
import type { Me } from "./lib/types";
import { RunsPage } from "./lists/RunsPage";
import { SearchPage } from "./lists/SearchPage";
import { SessionsPage } from "./lists/SessionsPage";
import { AccessPage } from "./pages/AccessPage";
import { ComparePage } from "./pages/ComparePage";
import { ImportPage } from "./pages/ImportPage";
import { OverviewPage } from "./pages/OverviewPage";
import { RunRedirect } from "./pages/RunRedirect";
import { SessionPage } from "./pages/SessionPage";
import { Empty, Notice } from "./parts/basics";
import { PlaygroundPage } from "./playground/PlaygroundPage";
import { Shell } from "./Shell";
import { TokensPage } from "./tokens/TokensPage";

export function App() {
  const [attempt, setAttempt] = useState(0);
  const askAgain = () => setAttempt((n) => n + 1);
  const { data: me, error } = useLoad(
    String(attempt),
    async (signal) => {
      adoptLinkToken();
      const me = await get<Me>("/api/me", signal);
      // Where no token is needed the other tabs are an admin's, and any token would make them less.
      if (me.role && me.token_required) shareLinkToken();
      return me;
    },
    false,
  );
  useEvent(window, accessChanged, askAgain);
  useEvent(window, "storage", askAgain);
  useEvent(window, "hashchange", askAgain);
  // The last answer stands while the server is away, so that a restart keeps the page.
  const last = useRef(me);
  last.current = me ?? last.current;
  const known = last.current;
  const [section = "", id] = useRoute();

  if (!known) return <Notice tone="bad">{error}</Notice>;
  if (!known.role) return <SignIn me={known} />;
  return (
    <MeContext.Provider value={known}>
      <Shell key={`${known.role} ${known.name}`} section={section}>
        <Page section={section} id={id} />
      </Shell>
    </MeContext.Provider>
  );
}

function Page({ section, id }: { section: string; id: string | undefined }) {
  switch (section) {
    case "":
    case "sessions":
      return id ? <SessionPage key={id} sessionRef={id} /> : <SessionsPage />;
    case "runs":
      return id ? <RunRedirect key={id} runRef={id} /> : <RunsPage />;
    case "search":
      return <SearchPage />;
    case "overview":
      return <OverviewPage />;
    case "issues":
      return id ? <IssuePage key={id} id={id} /> : <IssuesPage />;
    case "versions":
      return <VersionsPage />;
    case "tokens":
      return <TokensPage />;
    case "compare":
      return <ComparePage />;
    case "playground":
      return <PlaygroundPage sessionId={id ?? ""} />;
    case "import":
      return <ImportPage />;
    case "access":
      return <AccessPage />;
    default:
      return <Empty title="There is no such page" />;
  }
}

function SignIn({ me }: { me: Me }) {
  const [text, setText] = useState("");
  useTitle("Sign in");
  function submit(event: Event) {
    event.preventDefault();
    signIn(text);
  }
  return (
    <form class="sign-in" onSubmit={submit}>
      <img src="/assets/icon.svg" alt="" />
      <h1>Sign in to agentcol</h1>
      <Notice tone="bad">{token() !== null && "That token is unknown, has expired or was revoked."}</Notice>
      <input
        type="password"
        aria-label="Token"
        placeholder="Token"
        required
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit" class="primary">
        Sign in
      </button>
      {(!me.token_required || isLinkToken()) && (
        <button type="button" onClick={signOut}>
          {isLinkToken() ? "Continue without this link" : "Continue without a token"}
        </button>
      )}
      <p class="muted">
        Ask an admin for a token, or run <code>agentcol token create NAME</code> on the server.
      </p>
    </form>
  );
}
