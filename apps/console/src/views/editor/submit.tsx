import type { VNode } from 'preact';
import { useDraft } from './draft.js';
import { Editor, ForAdmins } from './editor.js';

const TITLE = 'Submit a job';
const EXAMPLE = `name: my-service
kind: service # or batch, for work that ends
instances: 1
resources:
  cpus: 0.1
  mem: 64MiB
command: exec sleep 3600
`;

export function SubmitJob(): VNode {
  const [draft, setDraft] = useDraft<string>('');
  return (
    <ForAdmins title={TITLE}>
      <Editor
        title={TITLE}
        text={draft ?? EXAMPLE}
        hasDraft={draft !== undefined}
        onInput={setDraft}
        dropDraft={() => setDraft(undefined)}
      />
    </ForAdmins>
  );
}
