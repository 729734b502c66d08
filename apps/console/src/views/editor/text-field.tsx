// A text area with numbered lines. Each problem is marked at its line, and listed below.
import type { VNode } from 'preact';
import { useId, useRef } from 'preact/hooks';
import type { Problem } from './check.js';

interface TextFieldProps {
  readonly text: string;
  readonly problems: readonly Problem[];
  readonly onInput: (text: string) => void;
}

const PLACE = /^line \d+(, column \d+)?: /;

export function TextField({ text, problems, onInput }: TextFieldProps): VNode {
  const area = useRef<HTMLTextAreaElement>(null);
  const marks = useRef<HTMLDivElement>(null);
  const listId = useId();
  const lines = text.split('\n');
  const width = lines.reduce((widest, line) => Math.max(widest, line.length), 0);
  // Reversed, so that the first problem of a line is the one that stays.
  const byLine = new Map(
    problems.toReversed().flatMap(({ line, message }) => (line ? [[line, message] as const] : [])),
  );

  function goTo(line: number, column = 1): void {
    const offset = lines.slice(0, line - 1).reduce((sum, before) => sum + before.length + 1, column - 1);
    area.current?.focus({ preventScroll: true });
    area.current?.setSelectionRange(offset, offset);
    marks.current?.querySelector(`[data-line="${line}"]`)?.scrollIntoView({ block: 'center' });
  }

  return (
    <>
      <div class="panel editor">
        <pre class="gutter" aria-hidden>
          {lines.map((_line, at) => at + 1).join('\n')}
        </pre>
        <div ref={marks} class="sheet" style={{ minWidth: `${width + 4}ch` }}>
          {Array.from(byLine, ([line, message]) => (
            <div
              key={line}
              class="mark bad"
              data-line={line}
              aria-hidden
              style={{ top: `${line - 1}lh`, paddingLeft: `${(lines[line - 1]?.length ?? 0) + 5}ch` }}
            >
              {message.replace(PLACE, '')}
            </div>
          ))}
          <textarea
            ref={area}
            aria-label="Job file"
            aria-invalid={problems.length > 0}
            aria-describedby={listId}
            wrap="off"
            spellcheck={false}
            autocapitalize="off"
            autocomplete="off"
            value={text}
            onInput={({ currentTarget }) => onInput(currentTarget.value)}
          />
        </div>
      </div>
      <ul id={listId} class="problems" aria-label="Problems" aria-live="polite">
        {problems.map(({ message, line, column }) => (
          <li key={message} class="notice bad">
            {line ? <button onClick={() => goTo(line, column)}>{message}</button> : message}
          </li>
        ))}
      </ul>
    </>
  );
}
