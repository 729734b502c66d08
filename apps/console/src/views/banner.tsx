import type { Status } from '@paceline/api';
import { timeText } from '@paceline/text';
import type { VNode } from 'preact';
import { moveTo } from '../data/handoff.js';
import type { Polled } from '../data/poll.js';
import { useOldestStale } from '../data/stale.js';
import { useTakeover, type Elsewhere } from '../data/takeover.js';
import { Time } from '../ui/parts.js';

/** Says that what is on the screen is not live, since when, and why. */
export function Banner({ status }: { status: Polled<Status> }): VNode | null {
  const oldest = useOldestStale();
  const elsewhere = useTakeover();
  const { answeredAtMs, error } = (status.isStale ? status : oldest) ?? {};
  const isLeaderAway = status.isStale && elsewhere;
  if (answeredAtMs === undefined && !isLeaderAway) return null;
  return (
    <div class="banner" role="alert">
      {answeredAtMs !== undefined && (
        <>
          <b>{status.isStale ? 'This page' : 'Part of this page'} is out of date.</b>{' '}
          {error?.message ?? 'The scheduler has not answered.'} {/* Or a screen reader would announce every second. */}
          <span aria-live="off">
            The last answer came <Time at={timeText(answeredAtMs)} />.
          </span>{' '}
        </>
      )}
      {isLeaderAway && <WayOn {...elsewhere} />}
    </div>
  );
}

function WayOn({ origin, isPutOff }: Elsewhere): VNode {
  if (!isPutOff) return <a href={`${origin}/${location.hash}`}>The leader is at {origin}.</a>;
  return (
    <>
      This tab moves to {origin} once you have closed the dialog or left the editor. Copy what you want to keep.{' '}
      <button onClick={() => void moveTo(origin)}>Move now</button>
    </>
  );
}
