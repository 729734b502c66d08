import { Document, isScalar, visit } from 'yaml';
import type { JobSpec } from './job-spec.js';

/** The job as the text of a file, which parses to the same job. */
export function formatJob(spec: JobSpec, format: 'yaml' | 'json' = 'yaml'): string {
  if (format === 'json') return `${JSON.stringify(spec, undefined, 2)}\n`;
  const document = new Document(spec, { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar);
    },
    Scalar(_, scalar) {
      if (typeof scalar.value === 'string' && needsEscapes(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true });
}

/** White space at the edge of a block is easily lost. */
function needsEscapes(text: string): boolean {
  return /^\s|[ \t]$|\n\n$/.test(text) || text.includes('\uFEFF');
}
