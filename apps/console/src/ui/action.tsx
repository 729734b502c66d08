// A button that changes something, after asking.
import type { Access, ApiError } from '@paceline/api';
import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { refresh } from '../data/poll.js';
import { Notice } from './parts.js';

export const AccessContext = createContext<Access>('read');

interface ActionProps {
  readonly label: string;
  readonly question: string;
  readonly isDangerous?: boolean;
  /** What will happen, and any fields to fill in. */
  readonly children: ComponentChildren;
  readonly perform: (fields: FormData) => Promise<unknown>;
}

export function Action(props: ActionProps): VNode {
  // The props as they were when the user asked: what is confirmed must not change while they read it.
  const [asked, setAsked] = useState<ActionProps>();
  const mayChange = useContext(AccessContext) === 'admin';
  return (
    <>
      <button
        class={props.isDangerous ? 'danger' : undefined}
        disabled={!mayChange}
        title={mayChange ? undefined : 'This needs an admin token'}
        aria-haspopup="dialog"
        onClick={() => setAsked(props)}
      >
        {props.label}
      </button>
      {asked && <Confirmation {...asked} onClose={() => setAsked(undefined)} />}
    </>
  );
}

function Confirmation(props: ActionProps & { onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const cancel = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    // Unless there is something to type, Cancel has the focus, so that a stray Enter changes nothing.
    const typed = dialog.current?.querySelector<HTMLInputElement>('input:not([type=checkbox])');
    (typed ?? cancel.current)?.focus();
    typed?.select();
  }, []);

  async function submit(form: HTMLFormElement): Promise<void> {
    setBusy(true);
    try {
      await props.perform(new FormData(form));
      dialog.current?.close();
    } catch (error) {
      setProblem(problemText(error as ApiError));
    }
    setBusy(false);
    refresh();
  }

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={props.onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy) void submit(event.currentTarget);
        }}
      >
        <h2 id={titleId}>{props.question}</h2>
        {props.children}
        {problem !== undefined && <Notice tone="bad">{problem}</Notice>}
        <div class="actions">
          <button ref={cancel} type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class={props.isDangerous ? 'primary danger' : 'primary'} aria-disabled={isBusy}>
            {props.label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

function problemText({ code, message }: ApiError): string {
  if (code === 'precondition-failed') return 'The job changed while this was open. Cancel, and look at it again.';
  return code === 'unreachable' ? `${message} The change may or may not have been made.` : message;
}
