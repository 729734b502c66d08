// Tells which scheduler a file is from, by the keys that only its files have.
import { isMap, valueAt } from '../plain-data.js';
import { plainKey } from './fields.js';

export const FORMAT_NAMES = {
  marathon: 'Marathon',
  peloton: 'Peloton',
  chronos: 'Chronos',
  metronome: 'Metronome',
  cook: 'Cook',
  aurora: 'Aurora',
} as const;

/** A scheduler whose files can be converted. */
export type SourceFormat = keyof typeof FORMAT_NAMES;

const PELOTON_KEYS = 'defaultconfig defaultspec instanceconfig instancespec instancecount jobinfo config spec';
const CHRONOS_KEYS = 'schedule parents epsilon cpus mem owner runasuser environmentvariables softerror shell';

/** Of one job, or of a map that holds some. Undefined for what is in none of the formats. */
export function formatOf(value: unknown): SourceFormat | undefined {
  if (!isMap(value)) return undefined;
  const keys = new Set(Object.keys(value).map(plainKey));
  const hasAny = (wanted: string): boolean => wanted.split(' ').some((key) => keys.has(key));
  if (hasAny('apiversion')) return undefined;
  if (hasAny('run') && (hasAny('id') || isMap(value.run))) return 'metronome';
  if (isMap(value.task) || hasAny('taskconfig responsecode')) return 'aurora';
  if (hasAny('jobs')) return isMap(valueAt(value, ['jobs', 0, 'task'])) ? 'aurora' : 'cook';
  if (hasAny('id') && valueAt(value, ['spec', 'containers'])) return 'marathon';
  if (hasAny(PELOTON_KEYS)) return 'peloton';
  if (hasAny('command') && hasAny('uuid maxretries maxruntime') && !hasAny('id resources')) return 'cook';
  if (isMap(value.clusters)) return 'cook';
  if (hasAny('id app apps groups pods cmd containers')) return 'marathon';
  // Our own jobs have a name and a command too, but always resources.
  if (hasAny('resources kind') || isMap(value.schedule)) return undefined;
  return hasAny('name') && hasAny(`command ${CHRONOS_KEYS}`) ? 'chronos' : undefined;
}
