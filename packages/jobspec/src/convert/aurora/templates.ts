// Aurora fills in `{{…}}` when a task starts. Here those values are variables, which a shell puts in the same places.
import type { LaunchValue } from '@paceline/taskbuilder';
import type { JobPort } from '../../job-spec.js';
import { quoted } from '../../problems.js';
import { shellWord } from '../common.js';
import type { Fields } from '../fields.js';

const TEMPLATE = /\{\{([^{}]+)\}\}/g;
const AT_LAUNCH = new Map<string, [variable: string, value: LaunchValue]>([
  ['mesos.instance', ['AURORA_INSTANCE', 'instance']],
  ['mesos.hostname', ['AURORA_HOSTNAME', 'hostname']],
  ['thermos.task_id', ['AURORA_TASK_ID', 'taskId']],
]);

/** Gathers the ports and the variables that one job's commands use. */
export class Templates {
  readonly launchEnv: Record<string, LaunchValue> = {};
  readonly #variableByPort = new Map<string, string>();
  readonly #known: ReadonlyMap<string, string>;

  /** `known` has the values that the job itself gives, such as `role`. */
  constructor(known: ReadonlyMap<string, string>) {
    this.#known = known;
  }

  get ports(): JobPort[] {
    return [...this.#variableByPort].map(([name, env]) => ({ name, env }));
  }

  /** The field's text as one word for a shell. Its templates are filled in even where the text has them in quotes. */
  word(fields: Fields, key: string): string {
    const parts = (fields.text(key) ?? '').split(TEMPLATE);
    const words = parts.map((part, index) =>
      index % 2 === 0 ? part && shellWord(part) : this.#fill(part, fields, key),
    );
    return words.join('') || "''";
  }

  #fill(name: string, fields: Fields, key: string): string {
    const known = this.#known.get(name);
    if (known !== undefined) return shellWord(known);
    const port = /^thermos\.ports\[([^\]]+)\]$/.exec(name)?.[1];
    if (port !== undefined) return `"$${this.#variableOf(port)}"`;
    const [variable, value] = AT_LAUNCH.get(name) ?? [];
    if (variable && value) {
      this.launchEnv[variable] = value;
      return `"$${variable}"`;
    }
    // Aurora too leaves as it is what cannot be the name of a value, such as Go's {{.Id}}.
    if (/^[A-Za-z_][\w.[\]-]*$/.test(name))
      fields.invalid(key, `nothing fills in ${quoted(`{{${name}}}`)}. Write its value in the file`);
    return shellWord(`{{${name}}}`);
  }

  #variableOf(port: string): string {
    let variable = this.#variableByPort.get(port);
    if (variable !== undefined) return variable;
    const taken = new Set(this.#variableByPort.values());
    for (variable = `PORT_${port.replace(/\W/g, '_').toUpperCase()}`; taken.has(variable);) variable += '_';
    this.#variableByPort.set(port, variable);
    return variable;
  }
}
