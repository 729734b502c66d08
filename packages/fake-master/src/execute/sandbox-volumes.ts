// What a task finds in its sandbox when it starts. Like an agent without bind mounts, this makes links.
import { lstatSync, mkdirSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { v1 } from '@paceline/mesos/codec';
import type { Launch } from '../tasks/runtime.js';
import { linkVolumes } from './volume-folders.js';

const { PARENT } = v1.Volume.Source.SandboxPath.Type;

export function leavesSandbox(path: string): boolean {
  return isAbsolute(path) || path.split('/').includes('..');
}

export function writeSecretFiles(folder: string, files: ReadonlyMap<string, Buffer>): void {
  for (const [path, bytes] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes, { mode: 0o400 });
  }
}

/** Links each PARENT volume of a member to its folder in the executor's sandbox. Throws if a path is outside. */
export function linkParentVolumes(folder: string, parentFolder: string, { info, parentVolumes = [] }: Launch): void {
  for (const volume of parentVolumes) {
    // An earlier member may have left a link of this name.
    const target = join(parentFolder, volume.path);
    if (lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink()) unlinkSync(target);
    linkVolumes([volume], parentFolder);
  }
  for (const { container_path, source } of info.container?.volumes ?? []) {
    if (source?.sandbox_path?.type !== PARENT) continue;
    const { path } = source.sandbox_path;
    const outside = [path, container_path].find(leavesSandbox);
    if (outside !== undefined) throw new Error(`the fake master keeps volumes in the sandbox, and '${outside}' is not`);
    link(join(parentFolder, path), join(folder, container_path));
  }
}

function link(source: string, target: string): void {
  mkdirSync(source, { recursive: true });
  mkdirSync(dirname(target), { recursive: true });
  symlinkSync(source, target);
}
