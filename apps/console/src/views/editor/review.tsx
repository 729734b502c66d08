import { ApiError } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { href } from '../../data/route.js';
import { Action } from '../../ui/action.js';
import { SecretsSwitch } from '../job/changes.js';
import { asSeen, previewOf, RerunField, rerunOf } from '../job/plans.js';
import type { JobFile } from './check.js';

interface ReviewProps {
  readonly file: JobFile | undefined;
  /** Of the job that the file replaces. Without it, the job must be new. */
  readonly etag: string | undefined;
  readonly obstacle: string | undefined;
  readonly onApplied: () => void;
}

/** Shows the plan for a file, and then applies that very file to the job that the plan was made for. */
export function Review({ file, etag, obstacle, onApplied }: ReviewProps): VNode {
  if (!file || obstacle !== undefined) {
    return (
      <button class="primary" disabled title={obstacle}>
        Review plan
      </button>
    );
  }
  const { name } = file;

  const preview = (fields: FormData, signal: AbortSignal): Promise<VNode> => {
    const query = { rerun: rerunOf(fields), showValues: fields.has('showValues') };
    return previewOf(api.call('planJob', { name, query, body: file, signal }), etag);
  };
  const apply = async (fields: FormData, key: string): Promise<void> => {
    const asNew = { name, headers: { 'if-none-match': '*', 'idempotency-key': key } } as const;
    const request = {
      ...(etag === undefined ? asNew : asSeen({ name, etag }, key)),
      query: { rerun: rerunOf(fields) },
    };
    await api.call('submitJob', { ...request, body: file }).catch((error: unknown) => {
      const isTaken = etag === undefined && error instanceof ApiError && error.code === 'precondition-failed';
      throw isTaken
        ? new ApiError('bad-name', `Somebody has just made a job named ${name}. Choose another name.`)
        : error;
    });
    onApplied();
    location.assign(href(['jobs', name]));
  };
  return (
    <Action
      label="Review plan"
      confirmLabel={etag === undefined ? 'Create' : 'Apply'}
      question={etag === undefined ? `Create ${name}?` : `Change ${name}?`}
      isPrimary
      isWide={etag !== undefined}
      preview={preview}
      perform={apply}
    >
      {etag !== undefined && file.kind === 'batch' && <RerunField />}
      {etag !== undefined && <SecretsSwitch />}
    </Action>
  );
}
