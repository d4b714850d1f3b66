import type { LucideIcon } from 'lucide-react';

/** A button that another feature adds to the Preview toolbar. It moves into More actions when the pane is narrow. */
export interface ToolbarAction {
  id: string;
  label: string;
  icon: LucideIcon;
  disabled?: boolean;
  /** Drawn as switched on. */
  pressed?: boolean;
  /** Always in More actions. */
  inMenu?: boolean;
  run(): unknown;
}
