// Small pieces that every view uses.
import { ago, type JobSummary } from '@paceline/api';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { href } from '../data/route.js';
import { number, percent, words } from './format.js';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'quiet';

const WORDS_BY_TONE: Record<Exclude<Tone, 'quiet'>, readonly string[]> = {
  good: [
    'scheduled',
    'met',
    'running',
    'succeeded',
    'healthy',
    'up',
    'done',
    'subscribed',
    'leader',
    'available',
    'drained',
    'placed',
    'attached',
  ],
  busy: ['launched', 'starting', 'updating', 'canary', 'rolling', 'start requested', 'creating'],
  warn: [
    'pending',
    'rolling back',
    'stopping',
    'stop requested',
    'killing',
    'deleting',
    'draining',
    'maintenance',
    'resting',
    'waiting',
    'degraded',
    'inactive',
    'destroying',
    'orphaned',
  ],
  bad: [
    'failed',
    'lost',
    'unreachable',
    'unhealthy',
    'protected',
    'gone',
    'not subscribed',
    'crash looping',
    'update failed',
    'unreadable',
  ],
};

/** The state of a job, task, agent or the fleet. */
export function Badge({ state, count }: { state: string; count?: number }): VNode {
  const word = words(state);
  const [tone = 'quiet'] = Object.entries(WORDS_BY_TONE).find(([, ofTone]) => ofTone.includes(word)) ?? [];
  return <span class={`badge ${tone}`}>{count === undefined ? word : `${number(count)} ${word}`}</span>;
}

/** A job's status, and its condition where that says more. A job in trouble is never green. */
export function JobState({ job: { status, condition } }: { job: JobSummary }): VNode {
  if (condition === 'well' || condition === status) return <Badge state={status} />;
  return (
    <>
      <span class="badge quiet">{words(status)}</span> <Badge state={condition} />
    </>
  );
}

/** A view's heading. It takes the focus, so that the keyboard and a screen reader start at the new view. */
export function Heading(props: { title: string; beside?: ComponentChildren; children?: ComponentChildren }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${props.title} · Paceline`;
    if (document.activeElement?.closest('main') == null) heading.current?.focus();
  }, [props.title]);
  return (
    <div class="heading">
      <h1 ref={heading} tabIndex={-1}>
        {props.title}
      </h1>
      {props.beside}
      {props.children && <div class="actions">{props.children}</div>}
    </div>
  );
}

interface TitledProps {
  readonly title: string;
  readonly beside?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Card(props: TitledProps): VNode {
  return <Titled {...props} look="card" />;
}

/** A titled part of a view that brings its own frame, such as a table. */
export function Section(props: TitledProps): VNode {
  return <Titled {...props} look="section" />;
}

function Titled(props: TitledProps & { look: string }): VNode {
  return (
    <section class={props.look} aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.beside}
      </header>
      {props.children}
    </section>
  );
}

/** Links to the views below a path. `of` has the title of each by its last segment. */
export function Tabs(props: { label: string; below: string[]; of: Record<string, string>; shown: string }): VNode {
  return (
    <nav class="tabs" aria-label={props.label}>
      {Object.entries(props.of).map(([tab, title]) => (
        <a key={tab} href={href([...props.below, tab])} aria-current={tab === props.shown ? 'page' : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}

/** A card of sentences, or nothing if there are none. */
export function Lines({ title, of }: { title: string; of: readonly ComponentChildren[] }): VNode | null {
  const items = of.map((line, at) => <li key={at}>{line}</li>);
  if (items.length === 0) return null;
  return (
    <Card title={title}>
      <ul class="lines">{items}</ul>
    </Card>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

/** Labelled values. Those that are undefined are left out. */
export function Facts({
  of,
  look = 'facts',
}: {
  of: Record<string, ComponentChildren>;
  look?: 'facts' | 'figures';
}): VNode {
  return (
    <dl class={look}>
      {Object.entries(of)
        .filter(([, value]) => value !== undefined)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Chips({ of }: { of: Readonly<Record<string, string>> }): VNode {
  return (
    <ul class="chips">
      {Object.entries(of).map(([key, value]) => (
        <li key={key}>
          <span class="faint">{key}</span> {value}
        </li>
      ))}
    </ul>
  );
}

export function Meter(props: {
  used: number;
  capacity: number;
  format: (value: number) => string;
  what?: string;
}): VNode {
  const { used, capacity, format, what } = props;
  if (used > 0 && capacity === 0) {
    return (
      <div class="meter">
        {format(used)} <span class="faint">of an unknown total</span>
      </div>
    );
  }
  const whole = `of ${format(capacity)}${what === undefined ? '' : ` ${what}`}`;
  return (
    <div class="meter">
      {format(used)} <span class="faint">{whole}</span>
      <div class="bar">{used > 0 && <span class="busy" style={{ width: `${percent(used, capacity)}%` }} />}</div>
    </div>
  );
}

export function JobLink({ name }: { name: string }): VNode {
  return <a href={href(['jobs', name])}>{name}</a>;
}

export function PoolLink({ name }: { name: string }): VNode {
  return <a href={href(['pools', name])}>{name}</a>;
}

export function HostLink({ hostname }: { hostname: string }): VNode {
  return <a href={href(['agents', hostname])}>{hostname}</a>;
}

/** A moment that may lie ahead, in the reader's zone. */
export function Moment({ at }: { at: string }): VNode {
  return (
    <time dateTime={at}>{new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' })}</time>
  );
}

export function Time({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {ago(at)}
    </time>
  );
}
