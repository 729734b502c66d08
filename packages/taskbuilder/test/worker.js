// Workers load the built package, which `npm test` builds first.
import { buildBatch } from '@paceline/taskbuilder';
import { move, transferableSymbol, valueSymbol } from 'piscina';

export default function build(batch) {
  const built = buildBatch(batch);
  return move({ [transferableSymbol]: [built.bytes.buffer], [valueSymbol]: built });
}
