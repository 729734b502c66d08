// Guesses which key was meant.
import { formatPath, type Path } from '../problems.js';
import { nearestWord, sameWord } from '../words.js';
import { JOB } from './job.js';
import { shapeAt } from './shape.js';

export function keysAt(path: Path): string[] {
  return [...(shapeAt(JOB, path)?.fields.keys() ?? [])];
}

/** For an unknown key in the map at this path: a key of that map, or the path of one a level down or at the top. */
export function likelyKey(path: Path, key: string): string | undefined {
  const known = keysAt(path);
  const here = sameWord(key, known);
  if (here !== undefined) return here;
  for (const child of known) {
    const below = shapeAt(JOB, [...path, child])?.isList ? undefined : sameWord(key, keysAt([...path, child]));
    if (below !== undefined) return formatPath([child, below]);
  }
  return nearestWord(key, known);
}
