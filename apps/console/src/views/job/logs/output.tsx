// The panel that holds the output, and says what is missing from it.
import { counted } from '@paceline/text';
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { href } from '../../../data/route.js';
import { Notice } from '../../../ui/parts.js';
import { fileSize } from '../sandbox/file-size.js';
import { ExcerptLines } from './lines.js';
import { isWhole, isYetToStart, type LogReader, type Seam, type Section } from './reader.js';
import { useScrolling } from './scrolling.js';

export function Output({ reader }: { reader: LogReader }): VNode {
  const output = useScrolling(reader);
  const { sections, error, earlierError } = reader;
  return (
    <div class="log-view">
      <div ref={output} class="output" role="region" aria-label="Output" tabIndex={0}>
        {sections.length === 0 && !error && <p class="remark">Loading…</p>}
        {sections.map((section) => (
          <SectionView key={section.key} reader={reader} section={section} />
        ))}
      </div>
      {earlierError && <Notice tone="bad">Earlier output was not loaded. {earlierError.message}</Notice>}
      {error && <Notice tone={isYetToStart(error) ? 'warn' : 'bad'}>{error.message} Trying again.</Notice>}
      <footer>
        <span role="status">{progressText(reader)}</span>
        {!reader.isFollowing && <button onClick={() => reader.setFollowing(true)}>Jump to the end</button>}
      </footer>
    </div>
  );
}

function SectionView({ reader, section }: { reader: LogReader; section: Section }): VNode {
  const { taskId, seam, excerpt, isStale } = section;
  const [isLoading, setLoading] = useState(false);
  function load(button: HTMLElement): void {
    if (isLoading) return;
    // The button is about to leave the screen, or to go altogether.
    button.closest<HTMLElement>('.output')?.focus({ preventScroll: true });
    setLoading(true);
    void reader.loadEarlier(section).then(() => setLoading(false));
  }
  return (
    <>
      {seam && <p class="remark seam">{seamText(reader, seam, taskId)}</p>}
      {excerpt.start > 0 && (
        <p class="remark">
          {!isStale && (
            <button aria-disabled={isLoading} onClick={(event) => load(event.currentTarget)}>
              Load earlier output
            </button>
          )}{' '}
          {fileSize(excerpt.start)} not shown
        </p>
      )}
      {section.size === 0 ? <p class="remark">Nothing has been written.</p> : <ExcerptLines excerpt={excerpt} />}
    </>
  );
}

function seamText({ job, stream }: LogReader, seam: Seam, taskId: string): ComponentChildren {
  if (seam.cause === 'truncated') return 'The file was truncated, and begins again.';
  const fate = seam.cause === 'ended' ? 'has ended' : 'cannot be read, so the end of its output may be missing';
  const between = seam.tasksBetween > 0 ? `, after ${counted(seam.tasksBetween, 'other task')} not shown here` : '';
  return (
    <>
      <a href={href(['jobs', job, 'logs'], { task: seam.taskId, stream })}>{seam.taskId}</a> {fate}. It was replaced by{' '}
      {taskId}
      {between}.
    </>
  );
}

function progressText({ sections, error, isLate, isPaused, hasSkipped, followsInstance }: LogReader): string {
  const last = sections.at(-1);
  if (!last) return 'No output has been read yet.';
  if (error) return 'What you see may be out of date.';
  if (isLate) return 'An answer is overdue, so what you see may be out of date.';
  if (isPaused) return 'Paused while you read. Later output is not shown.';
  const ended = followsInstance ? "The task has ended. The instance's next one will follow." : 'The task has ended.';
  const isCut = sections.some(({ excerpt }) => excerpt.start > 0);
  const cut = hasSkipped ? ' Output came too fast, and some was skipped.' : ' Earlier output is not shown.';
  return (isWhole(last) ? ended : 'Following.') + (isCut ? cut : '');
}
