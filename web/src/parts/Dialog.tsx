import { Trash2, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { request } from "../lib/api";
import { refresh, useAction } from "../lib/live";
import { useCan } from "../lib/me";
import { Notice } from "./basics";

export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    const element = dialog.current;
    element?.showModal();
    return () => {
      element?.close();
      opener?.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <button type="button" class="icon" aria-label="Close" onClick={() => dialog.current?.close()}>
          <X />
        </button>
      </header>
      {children}
    </dialog>
  );
}

interface DeleteProps {
  label: string;
  url: string;
  /** What will be lost. */
  warning: string;
  onDone?(): void;
}

/** Deletes after asking. Only admins see it. */
export function DeleteButton({ label, url, warning, onDone }: DeleteProps) {
  const [asking, setAsking] = useState(false);
  const action = useAction();
  if (!useCan("admin")) return null;
  async function remove() {
    await request(url, { method: "DELETE" });
    setAsking(false);
    onDone?.();
    refresh();
  }
  return (
    <>
      <button type="button" class="icon danger" title={label} aria-label={label} onClick={() => setAsking(true)}>
        <Trash2 />
      </button>
      {asking && (
        <Dialog title={`${label}?`} onClose={() => setAsking(false)}>
          <p>{warning}</p>
          <Notice tone="bad">{action.error}</Notice>
          <footer>
            <button type="button" onClick={() => setAsking(false)}>
              Cancel
            </button>
            <button type="button" class="primary danger" disabled={action.busy} onClick={() => action.run(remove)}>
              {label}
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
