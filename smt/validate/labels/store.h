// What memory holds: pieces of immutable blobs of labels.
//
// The host and each kernel call make a blob. Copies only cut and paste pieces, at any byte, and never look at a label:
//
//     blob 7     | (x,0) (x,1) (x,2) (x,3) |
//     contents   {blob 7, bytes 2 to 8} {zero, 2 bytes}        (x,1) (x,2) (x,3) 0
//
// A blob is remembered by how it was made. So an operand that is sent to a hundred tiles is read once, and a program
// that differs from the last in a few steps is labelled afresh only where its values differ.
#pragma once

#include <deque>
#include <functional>

#include "smt/validate/labels/dot_products.h"
#include "smt/validate/labels/rows.h"
#include "smt/validate/regions.h"

namespace tileproof::smt {

/// The two named blobs are endless, and a piece of them has the offset 0.
enum class BlobId : std::uint32_t { Zero, Junk };

constexpr bool is_named(BlobId blob) { return blob <= BlobId::Junk; }

struct Piece {
  BlobId blob{};
  Bytes offset = 0;
  Bytes size = 0;

  Piece slice(Bytes first, Bytes length) const { return {blob, is_named(blob) ? 0 : offset + first, length}; }
  auto operator<=>(const Piece&) const = default;
};

using Contents = std::vector<Piece>;

void append(Contents& contents, Piece piece);
void append(Key& key, const Storage& storage);

/// Everything that walks share. Labels from different stores cannot be compared.
class Store {
 public:
  /// The inputs and parameters in `constants` are known by their values.
  Store(Budget& budget, const Tensors& constants);

  Budget& budget() { return budget_; }
  Terms& terms() { return terms_; }
  DotProducts& dot_products() { return dot_products_; }
  Rows& rows() { return rows_; }

  /// All the elements of an input or parameter.
  Labels input(const std::string& name, const TensorType& type);

  /// The type of the value that a label stands for. Nothing for mere bytes.
  std::optional<ElementType> type_made(Label label) const;

  /// The first word of a recipe says who wrote it, so that two authors never mean different things by one key.
  enum Author : std::uint32_t { Host, Literal, Opaque, Formula, Kernel, Carried, Stepping };

  /// Stands for the contents in a recipe. A hundred tiles that read one operand so keep one copy of its pieces.
  std::uint32_t number_of(const Contents& contents);

  /// All of the blob that `make` gives. The recipe must hold everything that it depends on.
  Piece blob(const Key& recipe, Bytes element_size, const std::function<Labels()>& make);
  Factors& factors(const Key& recipe, ElementType element, const std::function<std::vector<Labels>()>& make);

  /// A named blob has no labels, and elements of one byte.
  const Labels& labels(BlobId blob) { return (*this)[blob].labels; }
  Bytes element_size(BlobId blob) { return (*this)[blob].element_size; }

  /// The contents, read as elements of any size.
  Labels elements(const Contents& contents, Bytes element_size);
  bool is_junk(const Contents& contents, Bytes position) const;

  /// Calls `visit(begin, end)` on ranges of the piece, in order, that are together its known zeros.
  void for_each_zero_range(Piece piece, const std::function<void(Bytes, Bytes)>& visit);

 private:
  using Ranges = std::vector<std::pair<Bytes, Bytes>>;
  struct Blob {
    Labels labels{};
    Bytes element_size = 1;
    std::optional<Ranges> zeros{};  ///< Found on demand.
  };

  Blob& operator[](BlobId id) { return blobs_[static_cast<std::size_t>(id)]; }
  Ranges find_zeros(const Blob& blob);

  Budget& budget_;
  const Tensors& constants_;
  Terms terms_;
  DotProducts dot_products_;
  Rows rows_;
  Interner contents_;
  Interner blob_recipes_;
  std::deque<Blob> blobs_;
  Interner factor_recipes_;
  std::deque<Factors> factors_;
};

}  // namespace tileproof::smt
