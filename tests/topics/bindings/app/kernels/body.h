#pragma once

/// A point with a mass.
typedef struct {
    /// In metres.
    float3 position;
    float mass; // in kilograms
} Body;
