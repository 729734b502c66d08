// Any name is a valid scalar, so a misspelt one would wait for ever for an agent that has it, or would limit nothing.
import type { Fault } from '../problems.js';
import { nearestWord, sameWord, swappedWord } from '../words.js';
import { STANDARD_SCALARS } from './task.js';

/** One letter away from cpus and gpus lie real names, such as tpus. */
function standardScalarLike(name: string): string | undefined {
  return sameWord(name, STANDARD_SCALARS) ?? swappedWord(name, STANDARD_SCALARS) ?? nearestWord(name, ['mem', 'disk']);
}

/** Of `names`. One that is like a standard name is no slip if that name is among `all` too. */
export function misnamedScalars(names: readonly string[], all: readonly string[], ofPorts: string): Fault[] {
  return names.flatMap((name): Fault[] => {
    if (STANDARD_SCALARS.includes(name)) return [];
    const [path, meant] = [[name], standardScalarLike(name)];
    if (meant !== undefined && !all.includes(meant))
      return [{ path, text: 'is not a known resource', suggestion: meant }];
    if (name === 'ports') return [{ path, text: `is not a scalar: ${ofPorts}` }];
    return name === '' ? [{ path, text: 'needs a name' }] : [];
  });
}
