// A thread of the pool that builds tasks.
import { buildBatch, type BuildBatch } from '@paceline/taskbuilder';
import { move, transferableSymbol, valueSymbol } from 'piscina';

export default function build(batch: BuildBatch): unknown {
  const built = buildBatch(batch);
  return move({ [transferableSymbol]: [built.bytes.buffer], [valueSymbol]: built });
}
