// Views of the tables in a class file, which decode their rows on access.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "classfile/big_endian.h"

namespace hearth {

struct ExceptionHandler {
  uint16_t start_bci;
  uint16_t end_bci;  // Exclusive.
  uint16_t handler_bci;
  uint16_t catch_type_index;  // 0 catches everything.

  bool covers(uint32_t bci) const { return start_bci <= bci && bci < end_bci; }
};

struct LineNumber {
  uint16_t start_bci;
  uint16_t line;
};

struct LocalVariable {
  uint16_t start_bci;
  uint16_t length;
  uint16_t name_index;
  uint16_t descriptor_index;
  uint16_t slot;
};

struct InnerClass {
  uint16_t inner_class_index;
  uint16_t outer_class_index;
  uint16_t inner_name_index;
  uint16_t flags;
};

struct MethodParameter {
  uint16_t name_index;
  uint16_t flags;
};

// Rows made of u2 values only, which `Row` lists in order.
template <class Row>
class PackedTable {
 public:
  class Iterator {
   public:
    explicit Iterator(const uint8_t* at) : at_(at) {}
    Row operator*() const { return decode(std::make_index_sequence<sizeof(Row) / 2>()); }
    Iterator& operator++() {
      at_ += sizeof(Row);
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    template <size_t... kColumn>
    Row decode(std::index_sequence<kColumn...> /*columns*/) const {
      return Row{load_u2(at_ + 2 * kColumn)...};
    }

    const uint8_t* at_;
  };

  PackedTable() = default;
  PackedTable(const uint8_t* rows, uint32_t size) : rows_(rows), size_(size) {}
  // From the u2 count that precedes the rows. Null gives an empty table.
  static PackedTable counted(const uint8_t* at) {
    return at == nullptr ? PackedTable() : PackedTable(at + 2, load_u2(at));
  }

  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Row operator[](uint32_t i) const { return *Iterator(rows_ + sizeof(Row) * i); }
  Iterator begin() const { return Iterator(rows_); }
  Iterator end() const { return Iterator(limit()); }
  const uint8_t* limit() const { return rows_ + sizeof(Row) * size_; }

 private:
  const uint8_t* rows_ = nullptr;
  uint32_t size_ = 0;
};

// Pool indices.
using IndexTable = PackedTable<uint16_t>;

struct Attribute {
  uint16_t name_index;
  std::span<const uint8_t> body;
};

class AttributeTable {
 public:
  struct End {};
  class Iterator {
   public:
    explicit Iterator(const uint8_t* count) : at_(count + 2), remaining_(load_u2(count)) {}
    Attribute operator*() const { return {load_u2(at_), {at_ + 6, load_u4(at_ + 2)}}; }
    Iterator& operator++() {
      at_ += size_t{6} + load_u4(at_ + 2);
      --remaining_;
      return *this;
    }
    bool operator==(End /*end*/) const { return remaining_ == 0; }

   private:
    const uint8_t* at_;
    uint32_t remaining_;
  };

  // `count` points at attributes_count.
  explicit AttributeTable(const uint8_t* count) : count_(count) {}
  Iterator begin() const { return Iterator(count_); }
  static End end() { return {}; }

  // The first byte after the table.
  const uint8_t* limit() const {
    const uint8_t* at = count_ + 2;
    for (const Attribute attribute : *this) at = attribute.body.data() + attribute.body.size();
    return at;
  }

 private:
  const uint8_t* count_;
};

}  // namespace hearth
