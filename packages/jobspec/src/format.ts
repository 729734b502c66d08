import { Document, isScalar, visit } from 'yaml';
import type { JobFile } from './job-spec.js';

/** What JSON's quoting leaves as it is, but a terminal or an editor would act on. */
const UNSEEN = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff]/g;

/** The job as the text of a file, which parses to the same job. */
export function formatJob(spec: JobFile, format: 'yaml' | 'json' = 'yaml'): string {
  const text = format === 'json' ? `${JSON.stringify(spec, undefined, 2)}\n` : asYaml(spec);
  return text.replace(UNSEEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function asYaml(spec: JobFile): string {
  const document = new Document(spec, { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every((item) => isScalar(item) && !String(item.value).includes('\n'));
    },
    Scalar(_, scalar) {
      if (typeof scalar.value === 'string' && needsEscapes(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true });
}

/** White space at the edge of a block is easily lost. */
function needsEscapes(text: string): boolean {
  return /^\s|[ \t]$|\s\n$/.test(text) || text.search(UNSEEN) >= 0;
}
