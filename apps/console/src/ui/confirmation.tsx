// The dialog that asks before a change. Once the change is sent it stays open, since nothing can call that back.
import type { ApiError } from '@paceline/api';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { COSTLY, refresh, useAnswer } from '../data/poll.js';
import { randomId } from '../data/random.js';
import { Notice } from './parts.js';

export interface Question {
  readonly label: string;
  readonly question: string;
  /** Of the dialog's button, if it differs. */
  readonly confirmLabel?: string;
  readonly isDangerous?: boolean;
  readonly isWide?: boolean;
  /** What will happen, and any fields to fill in. */
  readonly children?: ComponentChildren;
  /** Says what these fields would do. It is kept current, and the change cannot be made before its first answer. */
  readonly preview?: (fields: FormData, signal: AbortSignal) => Promise<ComponentChildren>;
  /** The key is the same for every try in one dialog, so that a change whose answer was lost is not made twice. */
  readonly perform: (fields: FormData, idempotencyKey: string) => Promise<unknown>;
}

const UNSURE = 'The change may or may not have been made.';
/** After any other error, the scheduler has refused the change. */
const UNSURE_CODES: readonly ApiError['code'][] = ['unreachable', 'bad-answer', 'not-leader', 'store-unavailable'];

export function Confirmation(props: Question & { onClose: () => void }): VNode {
  const { preview } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const cancel = useRef<HTMLButtonElement>(null);
  const titleId = useId();
  const [idempotencyKey] = useState(randomId);
  const [fields, setFields] = useState<FormData>();
  const [isPreviewed, setPreviewed] = useState(!preview);
  const [isSending, setSending] = useState(false);
  const [problem, setProblem] = useState<string>();
  const readFields = (): FormData => new FormData(form.current ?? undefined);
  const close = (): void => {
    if (!isSending) dialog.current?.close();
  };

  useLayoutEffect(() => {
    dialog.current?.showModal();
    // Cancel has the focus unless something must be typed, so that a stray Enter changes nothing.
    const typed = dialog.current?.querySelector<HTMLInputElement>('input:required');
    (typed ?? cancel.current)?.focus();
    typed?.select();
    setFields(readFields());
  }, []);
  useEffect(() => {
    addEventListener('hashchange', close);
    return () => removeEventListener('hashchange', close);
  }, [isSending]);

  async function submit(): Promise<void> {
    setSending(true);
    setProblem(undefined);
    try {
      await props.perform(readFields(), idempotencyKey);
      dialog.current?.close();
    } catch (error) {
      setProblem(problemText(error as ApiError));
    }
    setSending(false);
    refresh();
  }

  return (
    <dialog
      ref={dialog}
      class={props.isWide ? 'wide' : undefined}
      aria-labelledby={titleId}
      data-unsaved={isSending || problem !== undefined || undefined}
      onKeyDown={(event) => {
        if (isSending && event.key === 'Escape') event.preventDefault();
      }}
      // A browser has other ways to close a dialog, such as a phone's back gesture, which a page cannot always refuse.
      onClose={() => (isSending ? dialog.current?.showModal() : props.onClose())}
    >
      <form
        ref={form}
        onInput={() => setFields(readFields())}
        onSubmit={(event) => {
          event.preventDefault();
          if (isPreviewed && !isSending) void submit();
        }}
      >
        <h2 id={titleId}>{props.question}</h2>
        {props.children}
        {preview && fields && <Preview ask={preview} fields={fields} onAnswer={() => setPreviewed(true)} />}
        {problem !== undefined && <Notice tone="bad">{problem}</Notice>}
        {isSending && (
          <Notice tone="busy">The request is sent, and cannot be cancelled. Waiting for the answer…</Notice>
        )}
        <div class="actions">
          <button ref={cancel} type="button" aria-disabled={isSending} onClick={close}>
            {problem?.endsWith(UNSURE) ? 'Close' : 'Cancel'}
          </button>
          <button class={props.isDangerous ? 'primary danger' : 'primary'} aria-disabled={isSending || !isPreviewed}>
            {props.confirmLabel ?? props.label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

function Preview(props: { ask: NonNullable<Question['preview']>; fields: FormData; onAnswer: () => void }): VNode {
  const { ask, fields, onAnswer } = props;
  const values: unknown[] = [];
  fields.forEach((value, name) => values.push(name, value));
  const { data, error, answeredAtMs } = useAnswer(JSON.stringify(values), (signal) => ask(fields, signal), COSTLY);
  const isAnswered = (answeredAtMs ?? error) !== undefined;
  useLayoutEffect(() => {
    if (isAnswered) onAnswer();
  }, [isAnswered]);
  return (
    <section class="preview" aria-label="What would happen" aria-live="polite">
      {error ? <Notice tone="warn">{error.message}</Notice> : data}
      {!isAnswered && <p class="faint">Finding out what would happen…</p>}
    </section>
  );
}

function problemText({ code, message }: ApiError): string {
  if (code === 'precondition-failed') return 'The job changed while this was open. Cancel, and look at it again.';
  return UNSURE_CODES.includes(code) ? `${message} ${UNSURE}` : message;
}
