// Quota limits: how much of each scalar a role and the roles below it may hold.
import { FakeMasterError } from '../errors.js';
import { parseResources } from '../resources/agent-syntax.js';
import { thousandthsOf } from '../resources/pool.js';

export interface QuotaLimit {
  readonly role: string;
  readonly name: string;
  readonly thousandths: number;
}

export function parseQuotaLimits(texts: Readonly<Record<string, string>>): QuotaLimit[] {
  return Object.entries(texts).flatMap(([role, text]) =>
    parseResources(text).map(({ name, scalar }) => {
      if (scalar) return { role, name, thousandths: thousandthsOf(scalar.value) };
      throw new FakeMasterError('bad-option', `The quota of '${role}' must give a number for ${name}, as in cpus:2.`);
    }),
  );
}
