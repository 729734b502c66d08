import { counted } from '@paceline/text';
import { memory, rough } from '../../../ui/format.js';

export function fileSize(bytes: number): string {
  if (bytes < 1024) return counted(bytes, 'byte');
  return bytes < 1024 ** 2 ? `${rough(bytes / 1024)} KiB` : memory(Math.round((10 * bytes) / 1024 ** 2) / 10);
}
