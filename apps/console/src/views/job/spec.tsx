import type { JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../../data/api.js';
import { useOnce } from '../../data/once.js';
import { Loaded } from '../../ui/loaded.js';
import { SecretsSwitch } from './changes.js';

export function Spec({ job: { name, version, createdAt } }: { job: JobView }): VNode {
  const [showValues, setShowValues] = useState(false);
  const query = { version, showValues };
  const file = useOnce(JSON.stringify([createdAt, query]), (signal) => api.call('getJobText', { name, query, signal }));
  return (
    <>
      <SecretsSwitch onChange={setShowValues} />
      <Loaded of={file}>{({ text }) => <pre class="panel">{text}</pre>}</Loaded>
    </>
  );
}
