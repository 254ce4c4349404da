import type { RunStatus } from "./types";

export const isActive = (status: RunStatus): boolean => status === "running" || status === "waiting" || status === "stopping";
