// Like all of Mesos' validators, these return what is wrong, or nothing.

const MAX_ID_BYTES = 255;
/* eslint-disable no-control-regex -- Mesos' rules are about control characters. */
const INVALID_IN_ID = /[\x00-\x1f\x7f/\\]/;
const INVALID_IN_ROLE = /[\x09-\x0d \x7f]/;
/* eslint-enable no-control-regex */

export function idProblem(id: string): string | undefined {
  if (id === '') return 'ID must not be empty';
  // A UTF-16 unit is at most three bytes, so short ids need no counting.
  if (id.length * 3 > MAX_ID_BYTES && Buffer.byteLength(id) > MAX_ID_BYTES) {
    return `ID must not be greater than ${MAX_ID_BYTES} characters`;
  }
  if (id === '.' || id === '..') return `'${id}' is disallowed`;
  return INVALID_IN_ID.test(id) ? `'${id}' contains invalid characters` : undefined;
}

export function roleProblem(role: string): string | undefined {
  if (role === '*') return undefined;
  if (role === '') return 'Role names cannot be the empty string';
  if (role.startsWith('/')) return `Role '${role}' cannot start with a slash`;
  if (role.endsWith('/')) return `Role '${role}' cannot end with a slash`;
  for (const part of role.split('/')) {
    if (part === '') return `Role '${role}' cannot contain two adjacent slashes`;
    if (['.', '..', '*'].includes(part)) return `Role '${role}' cannot include '${part}' as a component`;
    if (part.startsWith('-')) return `Role component '${part}' is invalid because it starts with a dash`;
    if (INVALID_IN_ROLE.test(part)) {
      return `Role component '${part}' is invalid because it contains backspace or whitespace`;
    }
  }
  return undefined;
}

/** Puts a problem, if there is one, in its context. */
export function within(prefix: string, problem: string | undefined): string | undefined {
  return problem === undefined ? undefined : `${prefix}: ${problem}`;
}
