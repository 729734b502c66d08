import type { ResourcePart, ResourceTotals } from '@paceline/core';
import { tags } from '@paceline/mesos/wire';
import type { OwnResources } from './batch-types.js';
import { TaskBuildError } from './errors.js';
import type { Need } from './fit.js';
import { Loan } from './loan.js';
import { isInPart, sameKind, spentBefore, type ResourceKind, type Stock } from './resource-kind.js';
import type { Writer } from './wire/writer.js';

const { Resource, TaskInfo, Value } = tags;

/** What is left of the offered scalars, by reservation. */
export class ScalarPool {
  /** Those of one name are in the order of spending. An offer has so few that a list beats a map. */
  readonly #stocks: Stock[] = [];
  /** Volumes, labelled reservations and the like, which a task gets only as its own. */
  #withheld: Stock[] | undefined;
  #loan: Loan | undefined;

  add(kind: ResourceKind, milli: number): void {
    const stocks = this.#stocks;
    for (let index = 0; index < stocks.length; index++) {
      const stock = stocks[index] as Stock;
      if (stock.kind.name !== kind.name) continue;
      if (sameKind(kind, stock.kind)) stock.milli += milli;
      else if (spentBefore(kind, stock.kind)) stocks.splice(index, 0, { kind, milli });
      else continue;
      return;
    }
    stocks.push({ kind, milli });
  }

  withhold(kind: ResourceKind, milli: number): void {
    (this.#withheld ??= []).push({ kind, milli });
  }

  /** Lets the next task use what is its own. The next call ends that. */
  lend(own: OwnResources | undefined): void {
    this.#loan = own && new Loan(own, this.#withheld ?? []);
  }

  lendsVolumeAt(path: string): boolean {
    return this.#loan?.hasVolumeAt(path) ?? false;
  }

  /** Writes the lent volumes as a task's resources, unless a task has had them. */
  takeVolumes(out: Writer): void {
    if (this.#loan) for (const { kind, milli } of this.#loan.takeVolumes()) writeScalar(out, kind, milli);
  }

  /** Throws unless the need can be met. */
  check(need: Need): void {
    this.#loan?.check();
    if (need.revocableCpusMilli > 0) this.#check('cpus', true, need.part, need.revocableCpusMilli);
    for (const { name, milli } of need.scalarsMilli) this.#check(name, false, need.part, milli);
  }

  /** Takes a need that passed `check`, and writes it as a task's resources. */
  take(need: Need, out: Writer): void {
    if (need.revocableCpusMilli > 0) this.#take('cpus', true, need.part, need.revocableCpusMilli, out);
    for (const { name, milli } of need.scalarsMilli) this.#take(name, false, need.part, milli, out);
  }

  totals(part?: ResourcePart): Omit<ResourceTotals, 'ports'> {
    const names = this.#stocks
      .filter(({ kind }) => !kind.revocable && isInPart(kind, part))
      .map(({ kind }) => kind.name);
    return {
      scalarsMilli: new Map(names.map((name) => [name, this.#leftMilli(name, false, part)])),
      revocableCpusMilli: this.#leftMilli('cpus', true, part),
    };
  }

  #leftMilli(name: string, revocable: boolean, part: ResourcePart | undefined): number {
    let left = 0;
    for (const { kind, milli } of this.#stocks)
      if (kind.name === name && kind.revocable === revocable && isInPart(kind, part)) left += milli;
    return left;
  }

  #check(name: string, revocable: boolean, part: ResourcePart | undefined, milli: number): void {
    let left = this.#leftMilli(name, revocable, part);
    if (this.#loan && !revocable) for (const stock of this.#loan.stocksOf(name)) left += stock.milli;
    if (left >= milli) return;
    throw new TaskBuildError(
      revocable ? 'not-enough-revocable-resources' : 'not-enough-resources',
      `The task needs ${milli / 1000} ${part ? `${part} ` : ''}${revocable ? 'revocable ' : ''}${name}, and the offers have ${left / 1000} left.`,
    );
  }

  #take(name: string, revocable: boolean, part: ResourcePart | undefined, milli: number, out: Writer): void {
    if (this.#loan && !revocable) for (const stock of this.#loan.stocksOf(name)) milli -= spend(stock, milli, out);
    for (const stock of this.#stocks) {
      if (milli === 0) return;
      if (stock.kind.name === name && stock.kind.revocable === revocable && isInPart(stock.kind, part))
        milli -= spend(stock, milli, out);
    }
  }
}

/** Returns how much of `milli` the stock had. */
function spend(stock: Stock, milli: number, out: Writer): number {
  const share = Math.min(milli, stock.milli);
  stock.milli -= share;
  if (share > 0) writeScalar(out, stock.kind, share);
  return share;
}

function writeScalar(out: Writer, kind: Pick<ResourceKind, 'bytes'>, milli: number): void {
  const resource = out.open(TaskInfo.resources);
  out.raw(kind.bytes);
  const scalar = out.open(Resource.scalar);
  out.uint32(Value.Scalar.value).double(milli / 1000);
  out.close(scalar);
  out.close(resource);
}
