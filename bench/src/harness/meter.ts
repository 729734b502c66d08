import type { Figures } from '../report/result.js';
import { readUsage, type Usage } from './usage.js';

/** Measures what a process costs from now on. Call `sample` every so often, in case the process ends. */
export class Meter {
  readonly #pid: number;
  readonly #first: Usage | undefined;
  #last: Usage | undefined;
  #peakMemoryMiB = 0;

  constructor(pid: number) {
    this.#pid = pid;
    this.#first = this.sample();
  }

  sample(): Usage | undefined {
    this.#last = readUsage(this.#pid) ?? this.#last;
    this.#peakMemoryMiB = Math.max(this.#peakMemoryMiB, this.#last?.peakMemoryMiB ?? 0);
    return this.#last;
  }

  cpuMs(): number | undefined {
    return difference(this.sample()?.cpuMs, this.#first?.cpuMs);
  }

  figures(tasks: number): Figures {
    const perTaskUs = (ms: number | undefined): number | undefined =>
      ms === undefined || tasks === 0 ? undefined : (ms * 1000) / tasks;
    return {
      cpuUsPerTask: perTaskUs(this.cpuMs()),
      mainThreadUsPerTask: perTaskUs(difference(this.#last?.mainThreadCpuMs, this.#first?.mainThreadCpuMs)),
      peakMemoryMiB: this.#last && this.#peakMemoryMiB,
    };
  }
}

function difference(last: number | undefined, first: number | undefined): number | undefined {
  return last === undefined || first === undefined ? undefined : last - first;
}
