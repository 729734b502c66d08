import { Document, isScalar, visit } from 'yaml';
import type { JobFile } from './job-spec.js';
import { isMap, without } from './plain-data.js';
import type { PoolSpec } from './pool-spec.js';
import { JOB } from './schema/job.js';
import { shapeAt, type Shape } from './schema/shape.js';

/**
 * What JSON's quoting leaves as it is, but a terminal or an editor would act on. The dollar of `${{` is among them,
 * since its escape is plain text both to a reader that fills in variables and to one that does not.
 */
const ESCAPED = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff]|\$(?=\{\{)/g;

/** The job as it can be submitted. A daemon's file has no count. */
export function asFile(spec: JobFile): JobFile {
  return spec.kind === 'daemon' ? without(spec, ['instances']) : spec;
}

/** The job as the text of a file, which parses to the same job. */
export function formatJob(spec: JobFile, format: 'yaml' | 'json' = 'yaml'): string {
  const job = inDeclaredOrder(asFile(spec), JOB);
  return escaped(format === 'json' ? asJson(job) : asYaml(job));
}

/** Several jobs as one file: YAML documents between `---` lines, or a JSON list. */
export function formatJobs(specs: readonly JobFile[], format: 'yaml' | 'json' = 'yaml'): string {
  if (format === 'json') return escaped(asJson(inDeclaredOrder(specs.map(asFile), JOB)));
  return specs.map((spec) => formatJob(spec)).join('---\n');
}

/** Pools as one file, in the same forms as several jobs. */
export function formatPools(specs: readonly PoolSpec[], format: 'yaml' | 'json' = 'yaml'): string {
  return escaped(format === 'json' ? asJson(specs) : specs.map(asYaml).join('---\n'));
}

function escaped(text: string): string {
  return text.replace(ESCAPED, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function asJson(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}

function inDeclaredOrder(value: unknown, shape: Shape | undefined): unknown {
  if (Array.isArray(value)) return value.map((item: unknown) => inDeclaredOrder(item, shape));
  if (!isMap(value)) return value;
  const names = [...new Set([...(shape?.fields.keys() ?? []), ...Object.keys(value)])].filter((name) => name in value);
  return Object.fromEntries(names.map((name) => [name, inDeclaredOrder(value[name], shapeAt(shape, [name]))]));
}

function asYaml(job: unknown): string {
  const document = new Document(job, { aliasDuplicateObjects: false });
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

/** White space at the edge of a block is easily lost, and a no-break space outside quotes can be taken for a slip. */
function needsEscapes(text: string): boolean {
  return /^\s|[ \t]$|\s\n$/.test(text) || text.includes('\u00a0') || text.search(ESCAPED) >= 0;
}
