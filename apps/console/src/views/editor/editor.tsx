// The page on which a job is written, whether it is new or not.
import type { ComponentChildren, VNode } from 'preact';
import { useOnce } from '../../data/once.js';
import { href } from '../../data/route.js';
import { Action } from '../../ui/action.js';
import { Heading, Notice } from '../../ui/parts.js';
import { useRights } from '../../ui/rights.js';
import { check, type JobFile, type Original } from './check.js';
import { Review } from './review.js';
import { TextField } from './text-field.js';

interface EditorProps {
  readonly title: string;
  readonly text: string;
  /** Undefined for a new job. */
  readonly original?: (Original & { readonly etag: string }) | undefined;
  /** A count that the user has not touched. It is not sent, so the job keeps whatever count it has by then. */
  readonly untouchedCount?: number | undefined;
  /** Why the text cannot be applied at present. */
  readonly obstacle?: string | undefined;
  readonly hasDraft: boolean;
  readonly onInput: (text: string) => void;
  readonly dropDraft: () => void;
  /** Notices to show above the text. */
  readonly children?: ComponentChildren;
}

const TYPING_PAUSE_MS = 300;

export function Editor(props: EditorProps): VNode {
  const { text, original, untouchedCount, dropDraft } = props;
  const { data, error } = useOnce(
    `${original?.name ?? ''}\n${text}`,
    (signal) => check(text, original, signal),
    TYPING_PAUSE_MS,
  );
  const unchecked = data ? 'Mend the problems first' : 'The text has not been checked yet';
  const file: JobFile | undefined =
    data?.file && data.file.instances === untouchedCount ? { ...data.file, instances: undefined } : data?.file;
  return (
    <>
      <Heading title={props.title}>
        <a class="button" href={href(original ? ['jobs', original.name] : ['jobs'])}>
          Back
        </a>
        {props.hasDraft && (
          <Action
            label="Discard"
            question="Discard what you have typed?"
            isDangerous
            perform={() => Promise.resolve().then(dropDraft)}
          />
        )}
        <Review
          file={file}
          etag={original?.etag}
          obstacle={props.obstacle ?? (file ? undefined : unchecked)}
          onApplied={dropDraft}
        />
      </Heading>
      {props.children}
      {error && <Notice tone="warn">The text could not be checked. {error.message}</Notice>}
      <TextField text={text} problems={data?.problems ?? []} onInput={props.onInput} />
    </>
  );
}

export function IfAllowed({ title, children }: { title: string; children: ComponentChildren }): VNode {
  const { refusal } = useRights();
  if (refusal === undefined) return <>{children}</>;
  return (
    <>
      <Heading title={title} />
      <p class="panel empty">{refusal}.</p>
    </>
  );
}
