import { A_DEADLINE, ApiError, deadlineMsOf, MAX_REASON_LENGTH, type HostView } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { Action } from '../../ui/action.js';
import { ForceField, forceOf } from '../../ui/force.js';
import { Moment } from '../../ui/parts.js';
import { Holdups, leftText } from './holdups.js';

type Host = Pick<HostView, 'hostname' | 'drain'>;

/** It goes by the host's drain and not by an agent's mode, since the host of an agent that is gone can be drained. */
export function DrainAction({ host }: { host: Host }): VNode {
  const { hostname } = host;
  if (!host.drain) return <Drain host={host} />;
  return (
    <Action label="Undrain" question={`Undrain ${hostname}?`} perform={() => api.call('undrainHost', { hostname })}>
      <p>New tasks may be placed there again. Those that moved away stay where they are.</p>
    </Action>
  );
}

/** Starts a drain, or changes the terms of one. */
export function Drain({ host: { hostname, drain } }: { host: Host }): VNode {
  async function preview(fields: FormData, signal: AbortSignal): Promise<VNode[]> {
    const { hosts } = await api.call('planDrain', { body: { ...termsOf(fields), hosts: [hostname] }, signal });
    return hosts.map((host) => <DryRun key={host.hostname} host={host} />);
  }
  return (
    <Action
      label={drain ? 'Change drain' : 'Drain'}
      question={drain ? `Change the drain of ${hostname}?` : `Drain ${hostname}?`}
      preview={preview}
      perform={async (fields) => api.call('drainHost', { hostname, query: forceOf(fields), body: termsOf(fields) })}
    >
      <p>No new task is placed there. Services move away within their availability limits, and batch tasks finish.</p>
      <label class="field">
        Deadline
        <input
          name="deadline"
          autocapitalize="none"
          autocomplete="off"
          placeholder={drain?.deadline ? 'Unchanged. Or 30m, 2h, never' : 'None. Or 30m, 2h'}
        />
      </label>
      <label class="field">
        Reason
        <input name="reason" maxLength={MAX_REASON_LENGTH} defaultValue={drain?.reason} />
      </label>
      <ForceField />
    </Action>
  );
}

function termsOf(fields: FormData): { deadline: string | undefined; reason: string } {
  const textOf = (name: string): string => (fields.get(name) as string).trim();
  const deadline = textOf('deadline') || undefined;
  if (deadline !== undefined && Number.isNaN(deadlineMsOf(deadline)))
    throw new ApiError('bad-request', `The deadline must be ${A_DEADLINE}.`);
  return { deadline, reason: textOf('reason') };
}

function DryRun({ host }: { host: HostView }): VNode {
  const deadline = host.drain?.deadline;
  return (
    <div class="notes">
      <p>
        <b>{leftText(host)}</b>{' '}
        {deadline && (
          <>
            Whatever is left on <Moment at={deadline} /> is killed.
          </>
        )}
      </p>
      <Holdups of={host} />
    </div>
  );
}
