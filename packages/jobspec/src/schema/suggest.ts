// Guesses which key was meant.
import { formatPath, type Path } from '../problems.js';
import { nearestWord, sameWord } from '../words.js';
import { shapeAt, type Shape } from './shape.js';

export function keysAt(root: Shape, path: Path): string[] {
  return [...(shapeAt(root, path)?.fields.keys() ?? [])];
}

/** For an unknown key in the map at this path: a key of that map, or the path of one a level down or at the top. */
export function likelyKey(root: Shape, path: Path, key: string): string | undefined {
  const known = keysAt(root, path);
  const here = sameWord(key, known);
  if (here !== undefined) return here;
  for (const child of known) {
    const below = shapeAt(root, [...path, child])?.isList ? undefined : sameWord(key, keysAt(root, [...path, child]));
    if (below !== undefined) return formatPath([child, below]);
  }
  return nearestWord(key, known);
}
