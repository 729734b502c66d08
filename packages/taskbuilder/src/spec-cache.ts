import type { BuildBatch } from './batch-types.js';
import { checkName } from './checks.js';
import { needOf, type Need } from './fit.js';
import { writeTaskDescription } from './messages/task-info.js';
import { asOneTask } from './pod.js';
import { checkTaskId, type Naming } from './task-id.js';
import type { SecretValues, TaskSpec } from './task-spec.js';
import { TaskValues, type TaskSource } from './task-values.js';
import { validateTaskSpec } from './validate.js';
import { isNamed, validateSecretValues } from './validate-secrets.js';
import { templateFits, type Template, type Writer } from './wire/writer.js';

/** What all tasks of a valid spec share. */
export interface CompiledSpec {
  readonly job: string;
  /** The spec as it was compiled. A caller may reuse a hash, or change a spec in place. */
  readonly json: string;
  /** Parsed from `json`, so nobody else holds it. */
  readonly spec: TaskSpec;
  readonly naming: Naming;
  readonly need: Need;
  /** How many digits the instance and the run may have between them. */
  readonly maxIdDigits: number;
  /** The newest is first. There are several because instances, ports and hostnames differ in length. */
  readonly templates: Template[];
  /** Only a batch's own copy has them, and never the cache's. */
  readonly secretValues: SecretValues | undefined;
}

const MAX_TEMPLATES_PER_SPEC = 12;
const MAX_CACHE_BYTES = 64 * 1024 * 1024;
/** Rough sizes on the heap. */
const SPEC_BYTES = 600;
const HOLE_BYTES = 100;

/** Compiled specs by hash. When full it is emptied, since compiling again costs only microseconds. */
export class SpecCache {
  /** The blanks that every template here is filled from. */
  readonly values = new TaskValues();
  readonly #specs = new Map<string, CompiledSpec>();
  readonly #maxBytes: number;
  #bytes = 0;

  constructor(maxBytes = MAX_CACHE_BYTES) {
    this.#maxBytes = maxBytes;
  }

  /** Throws if no task of the spec can be built. */
  compile(entry: BuildBatch['specs'][number], naming: Naming): CompiledSpec {
    const compiled = this.#compile(entry, naming);
    if (!asOneTask(compiled.spec).secrets?.some(isNamed)) return compiled;
    const { secretValues } = entry;
    validateSecretValues(compiled.spec, secretValues);
    // These templates hold the values, so they end with the batch.
    return { ...compiled, templates: [], secretValues };
  }

  #compile({ hash, job, spec: given }: BuildBatch['specs'][number], naming: Naming): CompiledSpec {
    const known = this.#specs.get(hash);
    // Once for each spec of a batch, not for each task.
    const json = typeof given === 'string' ? given : JSON.stringify(given);
    if (known?.job === job && known.json === json && sameNaming(known.naming, naming)) return known;
    checkName(job, 'The job name');
    // JSON would hide some of an object's faults, such as a NaN.
    if (typeof given !== 'string') validateTaskSpec(given);
    const spec = JSON.parse(json) as TaskSpec;
    if (typeof given === 'string') validateTaskSpec(spec);
    const maxIdDigits = checkTaskId(`${job}--`, spec, naming);
    const compiled = {
      job,
      json,
      spec,
      naming,
      need: needOf(spec),
      maxIdDigits,
      templates: [],
      secretValues: undefined,
    };
    this.#charge(SPEC_BYTES + 2 * json.length);
    this.#specs.set(hash, compiled);
    return compiled;
  }

  /** Writes the description of the task that `values` holds. */
  describeTask(out: Writer, compiled: CompiledSpec): void {
    const template = compiled.templates.find(templateFits);
    if (template) out.replay(template);
    else this.#record(out, compiled);
  }

  /** What the task that `values` holds is written from. */
  sourceOf({ job, spec, naming, secretValues }: CompiledSpec): TaskSource {
    const { values } = this;
    return { spec, job, taskId: [job, '-', values.instance, '-', values.run], naming, values, secretValues };
  }

  #record(out: Writer, compiled: CompiledSpec): void {
    const { templates, secretValues } = compiled;
    const template = out.record(() => writeTaskDescription(out, this.sourceOf(compiled)));
    if (templates.unshift(template) > MAX_TEMPLATES_PER_SPEC) templates.pop();
    if (!secretValues) this.#charge(template.bytes.length + template.holes.length * HOLE_BYTES);
  }

  #charge(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= this.#maxBytes) return;
    this.#specs.clear();
    this.#bytes = bytes;
  }
}

function sameNaming(a: Naming, b: Naming): boolean {
  return (
    a.labelPrefix === b.labelPrefix &&
    a.executorIdPrefix === b.executorIdPrefix &&
    a.executorName === b.executorName &&
    a.defaultUser === b.defaultUser
  );
}
