import type { JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../../data/api.js';
import { useOnce } from '../../data/once.js';
import { Loaded } from '../../ui/loaded.js';
import { useRights } from '../../ui/rights.js';
import { Changes, SecretsSwitch } from './changes.js';

/** The old and new values between two versions. */
export function Difference({ job, from, to }: { job: JobView; from: number; to: number }): VNode {
  const [showValues, setShowValues] = useState(false);
  const query = { from, to, showValues };
  const diff = useOnce(JSON.stringify([job.createdAt, query]), (signal) =>
    api.call('diffVersions', { name: job.name, query, signal }),
  );
  const { refusal } = useRights();
  return (
    <>
      <Loaded of={diff}>
        {({ changes }) => (changes.length > 0 ? <Changes of={changes} /> : <p>No value differs.</p>)}
      </Loaded>
      <SecretsSwitch onChange={setShowValues} />
      {refusal !== undefined && <p class="faint">Secret values were not compared. {refusal}.</p>}
    </>
  );
}
