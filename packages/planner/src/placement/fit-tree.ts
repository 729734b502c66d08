/** Sorting in this many takes some milliseconds. */
const MAX_UNSORTED = 4096;

interface Branch<Item> {
  readonly item: Item;
  readonly rank: readonly number[];
  readonly sizes: readonly number[];
  /** The largest of each size in this subtree. */
  readonly largest: number[];
  readonly weight: number;
  left: Branch<Item> | undefined;
  right: Branch<Item> | undefined;
}

interface Query<Item> {
  readonly least: readonly number[];
  readonly accepts: (item: Item) => boolean;
  readonly isBackwards: boolean;
  readonly fromRank: readonly number[] | undefined;
}

export function isBefore(a: readonly number[], b: readonly number[]): boolean {
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return (a[at] as number) < (b[at] as number);
  return false;
}

function covers(sizes: readonly number[], least: readonly number[]): boolean {
  for (let at = 0; at < least.length; at++) if ((sizes[at] as number) < (least[at] as number)) return false;
  return true;
}

function refresh<Item>(branch: Branch<Item>): Branch<Item> {
  const { sizes, largest, left, right } = branch;
  for (let at = 0; at < sizes.length; at++) {
    let size = sizes[at] as number;
    if (left) size = Math.max(size, left.largest[at] as number);
    if (right) size = Math.max(size, right.largest[at] as number);
    largest[at] = size;
  }
  return branch;
}

function insert<Item>(root: Branch<Item> | undefined, branch: Branch<Item>): Branch<Item> {
  if (!root) return branch;
  if (isBefore(branch.rank, root.rank)) {
    const left = (root.left = insert(root.left, branch));
    if (left.weight <= root.weight) return refresh(root);
    root.left = left.right;
    left.right = refresh(root);
    return refresh(left);
  }
  const right = (root.right = insert(root.right, branch));
  if (right.weight <= root.weight) return refresh(root);
  root.right = right.left;
  right.left = refresh(root);
  return refresh(right);
}

function join<Item>(left: Branch<Item> | undefined, right: Branch<Item> | undefined): Branch<Item> | undefined {
  if (!left || !right) return left ?? right;
  if (left.weight > right.weight) {
    left.right = join(left.right, right);
    return refresh(left);
  }
  right.left = join(left, right.left);
  return refresh(right);
}

function remove<Item>(root: Branch<Item> | undefined, branch: Branch<Item>): Branch<Item> | undefined {
  if (!root || root === branch) return join(root?.left, root?.right);
  if (isBefore(branch.rank, root.rank)) root.left = remove(root.left, branch);
  else root.right = remove(root.right, branch);
  return refresh(root);
}

function search<Item>(root: Branch<Item> | undefined, query: Query<Item>): Item | undefined {
  const { least, accepts, isBackwards, fromRank } = query;
  if (!root || !covers(root.largest, least)) return undefined;
  if (fromRank && isBefore(root.rank, fromRank)) return search(root.right, query);
  const earlier = search(isBackwards ? root.right : root.left, query);
  if (earlier) return earlier;
  if (covers(root.sizes, least) && accepts(root.item)) return root.item;
  return search(isBackwards ? root.left : root.right, query);
}

/**
 * Items in order of rank, searchable by size. It is a treap whose branches know their largest sizes,
 * so a search skips whole subtrees that are too small and does not slow down as the cluster grows.
 */
export class FitTree<Item extends object> {
  readonly #sorted = new Map<Item, Branch<Item>>();
  /** These enter the tree at the next search. While much work waits, most offers are spent before there is one. */
  readonly #unsorted = new Map<Item, Branch<Item>>();
  #root: Branch<Item> | undefined;
  #weightSeed = 1;

  get size(): number {
    return this.#sorted.size + this.#unsorted.size;
  }

  /** The largest of each size, unless it is empty. The array is the tree's own, and changes with it. */
  get largest(): readonly number[] | undefined {
    if (this.#unsorted.size > 0) this.#sortIn();
    return this.#root?.largest;
  }

  /** In order of rank. */
  items(): Item[] {
    const items: Item[] = [];
    this.find([], (item) => items.push(item) === 0);
    return items;
  }

  /** Adds the item or moves it. Ranks compare element by element, and no two may be equal. */
  set(item: Item, rank: readonly number[], sizes: readonly number[]): void {
    this.#takeOut(item);
    // Balance needs only well-mixed weights, and a fixed sequence keeps the planner repeatable.
    const weight = (this.#weightSeed = (this.#weightSeed * 48_271) % 2_147_483_647);
    this.#unsorted.set(item, { item, rank, sizes, largest: sizes.slice(), weight, left: undefined, right: undefined });
    if (this.#unsorted.size >= MAX_UNSORTED) this.#sortIn();
  }

  delete(item: Item): void {
    if (!this.#unsorted.delete(item)) this.#takeOut(item);
  }

  /** The first item, or the last, that has at least these sizes and is accepted. Ranks before `fromRank` are left out. */
  find(
    least: readonly number[],
    accepts: (item: Item) => boolean,
    isBackwards = false,
    fromRank?: readonly number[],
  ): Item | undefined {
    if (this.#unsorted.size > 0) this.#sortIn();
    return search(this.#root, { least, accepts, isBackwards, fromRank });
  }

  #sortIn(): void {
    for (const branch of this.#unsorted.values()) {
      this.#unsorted.delete(branch.item);
      this.#sorted.set(branch.item, branch);
      this.#root = insert(this.#root, branch);
    }
  }

  #takeOut(item: Item): void {
    const branch = this.#sorted.get(item);
    if (!branch) return;
    this.#sorted.delete(item);
    this.#root = remove(this.#root, branch);
  }
}
