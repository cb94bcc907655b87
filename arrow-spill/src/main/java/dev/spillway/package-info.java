/** What every part of Spillway shares with its users: the base type of its errors. */
package dev.spillway;
