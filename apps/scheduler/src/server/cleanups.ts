/** What must be closed, in the reverse of the order in which it was opened. */
export class Cleanups {
  readonly #steps: (() => unknown)[] = [];

  add<Resource extends { close(): unknown }>(resource: Resource): Resource {
    this.#steps.push(() => resource.close());
    return resource;
  }

  /** For what is still opening, so that it is closed even if something else fails first. */
  open<Resource extends { close(): unknown }>(opening: Promise<Resource>): Promise<Resource> {
    this.#steps.push(async () => (await opening.catch(() => undefined))?.close());
    return opening;
  }

  defer(step: () => unknown): void {
    this.#steps.push(step);
  }

  /** Leaves nothing open if `start` rejects. */
  async runIfFails<Started>(start: () => Promise<Started>): Promise<Started> {
    try {
      return await start();
    } catch (error) {
      await this.run();
      throw error;
    }
  }

  /** A step that fails does not keep the others from running. */
  async run(): Promise<void> {
    const step = this.#steps.pop();
    if (!step) return;
    try {
      await step();
    } finally {
      await this.run();
    }
  }
}
